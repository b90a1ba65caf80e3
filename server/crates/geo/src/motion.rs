//! Values that are sampled in time, and things that move.

use glam::{DMat3, DVec3};

use crate::{Body, Place};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Interpolation {
    #[default]
    Linear,
    Lagrange,
    /// Also through the samples' rates of change, where they have them.
    Hermite,
}

/// What there is beyond the first or the last sample.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Extrapolation {
    #[default]
    None,
    Hold,
    Extrapolate,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Samples<const N: usize> {
    /// Unix seconds, strictly rising. A single sample holds for all time.
    pub times: Vec<f64>,
    pub values: Vec<[f64; N]>,
    /// For each sample or for none, per second.
    pub rates: Vec<[f64; N]>,
    pub interpolation: Interpolation,
    pub degree: usize,
    /// Before and after, each with the seconds for which it lasts.
    pub extrapolation: [(Extrapolation, f64); 2],
}

impl<const N: usize> Samples<N> {
    pub fn at(&self, time: f64) -> Option<[f64; N]> {
        self.interpolate(time, |sample| self.values[sample])
    }

    fn interpolate(&self, time: f64, value: impl Fn(usize) -> [f64; N]) -> Option<[f64; N]> {
        let (count, after) = (self.times.len(), self.times.partition_point(|&sample| sample < time));
        if count == 1 || self.times.get(after) == Some(&time) {
            return Some(value(after.min(count - 1)));
        }
        if after == 0 || after == count {
            let (end, (kind, lasts)) = (after.min(count.checked_sub(1)?), self.extrapolation[usize::from(after > 0)]);
            match kind {
                Extrapolation::None => return None,
                _ if (time - self.times[end]).abs() > lasts => return None,
                Extrapolation::Hold => return Some(value(end)),
                Extrapolation::Extrapolate => {}
            }
        }
        let uses = 1 + usize::from(self.interpolation == Interpolation::Hermite && !self.rates.is_empty());
        let wanted = if self.interpolation == Interpolation::Linear { 2 } else { ((self.degree + 1) / uses).max(2) };
        let first = after.saturating_sub(wanted.div_ceil(2)).min(count.saturating_sub(wanted));
        Some(self.polynomial(first..count.min(first + wanted), uses, time, value))
    }

    /// Newton's divided differences, in which a sample that is used twice also gives its rate.
    fn polynomial(
        &self,
        samples: std::ops::Range<usize>,
        uses: usize,
        time: f64,
        value: impl Fn(usize) -> [f64; N],
    ) -> [f64; N] {
        let nodes: Vec<usize> = samples.flat_map(|sample| std::iter::repeat_n(sample, uses)).collect();
        let mut terms: Vec<[f64; N]> = nodes.iter().map(|&node| value(node)).collect();
        for order in 1..nodes.len() {
            for i in (order..nodes.len()).rev() {
                let span = self.times[nodes[i]] - self.times[nodes[i - order]];
                let slope = |axis: usize| (terms[i][axis] - terms[i - 1][axis]) / span;
                terms[i] = if span == 0.0 { self.rates[nodes[i]] } else { std::array::from_fn(slope) };
            }
        }
        let step = |sum: [f64; N], (term, &node): (&[f64; N], &usize)| {
            std::array::from_fn(|axis| sum[axis] * (time - self.times[node]) + term[axis])
        };
        terms.iter().zip(&nodes).rev().fold([0.0; N], step)
    }
}

/// A stretch of a path.
#[derive(Debug, Clone, PartialEq)]
pub struct Leg {
    /// In Unix seconds, both included.
    pub interval: [f64; 2],
    /// ECEF, or else in the frame of the stars.
    pub samples: Samples<3>,
    pub is_inertial: bool,
    /// If they were given as places: the body that those were put on, which need not be the scene's.
    pub placed_on: Option<Body>,
    /// Its height is interpolated apart, where a straight line would dip under the curve of the ground.
    pub keeps_height: bool,
}

/// Where two legs overlap, the later in the list counts.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Track(pub Vec<Leg>);

/// How the Earth, or another body, stands among the stars at one time.
#[derive(Debug, Clone, Copy)]
pub struct EarthTurn {
    pub body: Body,
    pub unix_seconds: f64,
    pub ecef_from_stars: DMat3,
}

impl EarthTurn {
    /// Its axis hardly moves in the days that a trail spans.
    fn at(&self, unix_seconds: f64) -> DMat3 {
        DMat3::from_rotation_z(self.body.spin() * (self.unix_seconds - unix_seconds)) * self.ecef_from_stars
    }
}

impl Track {
    fn leg(&self, time: f64) -> Option<&Leg> {
        self.0.iter().rfind(|leg| leg.interval[0] <= time && time <= leg.interval[1])
    }

    /// In ECEF.
    pub fn at(&self, time: f64, turn: &EarthTurn) -> Option<DVec3> {
        let leg = self.leg(time)?;
        let value = |sample: usize| match (leg.placed_on, leg.samples.values[sample]) {
            (Some(other), point) if other != turn.body => turn.body.point_at(other.place_at(point.into())).into(),
            (_, point) => point,
        };
        let mut point = DVec3::from(leg.samples.interpolate(time, value)?);
        if leg.keeps_height {
            let [height, ..] =
                leg.samples.interpolate(time, |sample| [turn.body.place_at(value(sample).into()).height; 3])?;
            point = turn.body.point_at(Place { height, ..turn.body.place_at(point) });
        }
        Some(if leg.is_inertial { turn.at(time) * point } else { point })
    }

    /// The same, but an inertial path is shown as it lies among the stars now, so that an orbit closes.
    pub fn trace(&self, time: f64, turn: &EarthTurn) -> Option<DVec3> {
        self.at(time, &EarthTurn { unix_seconds: time, ..*turn })
    }

    /// In ECEF. While it stands still, the way that it came, or else that it will go.
    pub fn heading(&self, time: f64, turn: &EarthTurn) -> Option<DVec3> {
        const STEP: f64 = 1.0 / 60.0;
        let way = |from: f64| {
            let moved = self.at(from + STEP, turn)? - self.at(from, turn)?;
            (moved.length() > 1e-7).then(|| moved.normalize())
        };
        let Samples { times, values, .. } = &self.leg(time)?.samples;
        let (now, moves) =
            (times.partition_point(|&sample| sample <= time).max(1), |&end: &usize| values[end] != values[end - 1]);
        (way(time).or_else(|| way(time - STEP)))
            .or_else(|| way(times[(1..now).rfind(moves)?] - STEP))
            .or_else(|| way(times[(now..times.len()).find(moves)? - 1]))
    }

    /// The seconds, before and after a time, within which it stays where it is, or absent.
    pub fn calm_at(&self, time: f64) -> f64 {
        let calm = |Leg { interval, samples, is_inertial, .. }: &Leg| {
            let (Some(&first), Some(&last)) = (samples.times.first(), samples.times.last()) else { return f64::MAX };
            let [(before, lead), (after, lag)] = samples.extrapolation;
            let edges = [interval[0], interval[1], first - lead, first, last, last + lag];
            let goes_on = (if time < first { before } else { after }) == Extrapolation::Extrapolate;
            let moves = (*is_inertial || goes_on || (first..last).contains(&time)) && samples.at(time).is_some();
            if moves { 0.0 } else { edges.into_iter().map(|edge| (edge - time).abs()).fold(f64::MAX, f64::min) }
        };
        self.0.iter().map(calm).fold(f64::MAX, f64::min)
    }

    /// The times at which a path from `start` to `stop` is drawn: its samples', and others no more than `step` apart.
    pub fn times(&self, [start, stop]: [f64; 2], step: f64) -> Vec<f64> {
        const MOST_ADDED: f64 = 10_000.0;
        let all = || self.0.iter().flat_map(|leg| &leg.samples.times).copied();
        let (start, stop) = (start.max(all().fold(f64::MAX, f64::min)), stop.min(all().fold(f64::MIN, f64::max)));
        let mut known: Vec<f64> =
            all().filter(|time| (start..stop).contains(time)).chain([start, stop]).filter(|_| start < stop).collect();
        known.sort_by(f64::total_cmp);
        known.dedup();
        let step = step.max((stop - start) / MOST_ADDED);
        let between = |pair: &[f64]| {
            let (from, span, parts) = (pair[0], pair[1] - pair[0], ((pair[1] - pair[0]) / step).ceil().max(1.0));
            (0..parts as usize).map(move |part| from + span * part as f64 / parts)
        };
        known.windows(2).flat_map(between).chain(known.last().copied()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cubic(interpolation: Interpolation, degree: usize) -> Samples<1> {
        let times = vec![0.0, 1.0, 3.0, 4.0, 7.0];
        let (values, rates) = times.iter().map(|t| ([t * t * t], [3.0 * t * t])).unzip();
        Samples {
            times,
            values,
            rates,
            interpolation,
            degree,
            extrapolation: [(Extrapolation::Hold, 2.0), Default::default()],
        }
    }

    #[test]
    fn a_polynomial_of_high_enough_degree_is_exact() {
        let at_two = |interpolation, degree| cubic(interpolation, degree).at(2.0).unwrap()[0];
        assert_eq!(at_two(Interpolation::Linear, 9), 14.0);
        for (interpolation, degree) in
            [(Interpolation::Lagrange, 3), (Interpolation::Lagrange, 9), (Interpolation::Hermite, 3)]
        {
            assert!((at_two(interpolation, degree) - 8.0).abs() < 1e-12);
        }
        assert_eq!(
            [-3.0, -1.0, 7.0, 7.1].map(|t| cubic(Interpolation::Linear, 1).at(t)),
            [None, Some([0.0]), Some([343.0]), None]
        );
    }

    #[test]
    fn a_point_fixed_among_the_stars_drifts_west() {
        let samples = Samples { times: vec![0.0], values: vec![[1.0, 0.0, 0.0]], ..Samples::default() };
        let track = Track(vec![Leg {
            interval: [f64::MIN, f64::MAX],
            samples,
            is_inertial: true,
            placed_on: None,
            keeps_height: false,
        }]);
        let (turn, quarter_day) =
            (EarthTurn { body: Body::Earth, unix_seconds: 0.0, ecef_from_stars: DMat3::IDENTITY }, 86_164.1 / 4.0);
        assert!(track.at(quarter_day, &turn).unwrap().abs_diff_eq(DVec3::NEG_Y, 1e-5));
        assert_eq!(track.trace(quarter_day, &turn), Some(DVec3::X));
    }
}
