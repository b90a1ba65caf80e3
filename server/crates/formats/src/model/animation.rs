//! Keyframes, interpolated as appendix C of the glTF 2.0 specification says.

use glam::{DQuat, DVec4};
use serde::Deserialize;

pub struct Animation {
    pub name: Option<String>,
    /// In seconds.
    pub duration: f64,
    pub(crate) channels: Vec<Channel>,
}

pub(crate) struct Channel {
    pub(crate) node: usize,
    pub(crate) path: Path,
    pub(crate) interpolation: Interpolation,
    /// At least one.
    pub(crate) times: Vec<f32>,
    /// `width` for each time, or for a spline three times as many: in-tangents, values and out-tangents.
    pub(crate) values: Vec<f32>,
    pub(crate) width: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Path {
    Translation,
    Rotation,
    Scale,
    Weights,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Interpolation {
    #[default]
    Linear,
    Step,
    CubicSpline,
}

impl Channel {
    pub(super) fn sample(&self, seconds: f64) -> Vec<f64> {
        let after = self.times.partition_point(|&time| f64::from(time) <= seconds);
        let (from, to) = (after.saturating_sub(1), after.min(self.times.len() - 1));
        let span = f64::from(self.times[to]) - f64::from(self.times[from]);
        let t = if span > 0.0 { (seconds - f64::from(self.times[from])) / span } else { 0.0 };
        let row = |index: usize| self.values[index * self.width..][..self.width].iter().map(|&value| f64::from(value));
        let blend = |terms: &[(usize, f64)]| {
            let mut sum = vec![0.0; self.width];
            for &(index, weight) in terms {
                sum.iter_mut().zip(row(index)).for_each(|(sum, value)| *sum += value * weight);
            }
            sum
        };
        let unit = |values: Vec<f64>| DQuat::from_vec4(DVec4::from_slice(&values).normalize_or(DVec4::W));
        let value = match self.interpolation {
            Interpolation::Step => row(from).collect(),
            Interpolation::Linear if self.path == Path::Rotation => {
                unit(row(from).collect()).slerp(unit(row(to).collect()), t).to_array().into()
            }
            Interpolation::Linear => blend(&[(from, 1.0 - t), (to, t)]),
            Interpolation::CubicSpline => {
                let (arrived, rest) = (t * t * (3.0 - 2.0 * t), span * t * (1.0 - t));
                let (leaving, entering) = ((3 * from + 2, rest * (1.0 - t)), (3 * to, -rest * t));
                blend(&[(3 * from + 1, 1.0 - arrived), leaving, entering, (3 * to + 1, arrived)])
            }
        };
        if self.path == Path::Rotation { unit(value).to_array().into() } else { value }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn channel(path: Path, interpolation: Interpolation, width: usize, values: &[f32]) -> Channel {
        Channel { node: 0, path, interpolation, times: vec![1.0, 3.0], values: values.into(), width }
    }

    #[test]
    fn each_interpolation_passes_through_its_keys_and_holds_beyond_them() {
        // The spline is x³ from 1 to 3, whose slopes there are 3 and 27.
        for (interpolation, values, halfway) in [
            (Interpolation::Step, &[1.0, 27.0][..], 1.0),
            (Interpolation::Linear, &[1.0, 27.0], 14.0),
            (Interpolation::CubicSpline, &[99.0, 1.0, 3.0, 27.0, 27.0, 99.0], 8.0),
        ] {
            let channel = channel(Path::Weights, interpolation, 1, values);
            assert_eq!([0.0, 1.0, 2.0, 3.0, 9.0].map(|t| channel.sample(t)[0]), [1.0, 1.0, halfway, 27.0, 27.0]);
        }
    }

    #[test]
    fn a_rotation_turns_evenly_and_the_short_way() {
        let quarter_turn = (-DQuat::from_rotation_z(90f64.to_radians())).as_quat().to_array();
        let channel = channel(Path::Rotation, Interpolation::Linear, 4, &[[0.0, 0.0, 0.0, 1.0], quarter_turn].concat());
        let expected = DQuat::from_rotation_z(22.5f64.to_radians());
        assert!(DQuat::from_slice(&channel.sample(1.5)).angle_between(expected) < 1e-6);
    }
}
