//! Lines of sight. A ray meets the ground only from above, so a line that sets out beneath it is found by its heights.

use farglobe_geo::{Body, Ray};
use farglobe_protocol::{Hit, Place, Problem, RayHit, SightLine};
use farglobe_world::{Cast, Casting};
use glam::DVec3;

use crate::job::Job;

/// What is this near to either end is what that end stands on.
const FOOTING: f64 = 0.05;

fn cast_between(body: Body, ends: &[Place; 2]) -> Cast {
    let [from, to] = ends.map(|place| body.point_at(place.on_earth()));
    let direction = (to - from).normalize_or(DVec3::Z);
    Cast { ray: Ray { origin: from + direction * FOOTING, direction }, length: from.distance(to) - 2.0 * FOOTING }
}

impl Job<'_> {
    pub(crate) async fn sight_lines(
        &mut self,
        lines: &[[Place; 2]],
        casting: &Casting,
    ) -> Result<Vec<SightLine>, Problem> {
        let scene = self.subject.document.scene().clone();
        let casts = Vec::from_iter(lines.iter().map(|ends| cast_between(scene.body, ends)));
        let mut hits = self.cast(casts.clone(), casting).await?;
        if scene.globe.show && scene.globe.underground.is_none() && !scene.globe.is_clipped() {
            self.stop_the_buried(scene.body, &casts, &mut hits).await?;
        }
        let line = |hit: Option<RayHit>| SightLine {
            clear: hit.is_none(),
            obstacle: hit.map(|own| RayHit { distance: own.distance + FOOTING, ..own }),
        };
        Ok(hits.into_iter().map(line).collect())
    }

    /// Follows each, in steps that double, until it is clearly above the ground or beneath it.
    async fn stop_the_buried(
        &mut self,
        body: Body,
        casts: &[Cast],
        hits: &mut [Option<RayHit>],
    ) -> Result<(), Problem> {
        let place_on = |index: usize, distance: f64| {
            let [longitude, latitude, height] = body.place_at(casts[index].ray.at(distance)).to_degrees();
            Place { longitude, latitude, height }
        };
        let (mut unsettled, mut distance) = (Vec::from_iter(0..casts.len()), 0.0);
        while !unsettled.is_empty() {
            unsettled.retain(|&index| distance <= hits[index].as_ref().map_or(casts[index].length, |hit| hit.distance));
            let places = Vec::from_iter(unsettled.iter().map(|&index| place_on(index, distance)));
            let mut depths =
                self.heights(&places).await?.into_iter().zip(&places).map(|(ground, own)| ground - own.height);
            unsettled.retain(|&index| {
                let depth = depths.next().expect("each has one");
                if depth > FOOTING {
                    let Place { longitude, latitude, height } = place_on(index, 0.0);
                    let hit = Hit { position: [longitude, latitude, height], ..Hit::default() };
                    hits[index] = Some(RayHit { distance: 0.0, hit });
                }
                depth.abs() <= FOOTING
            });
            distance = 2.0 * distance + FOOTING;
        }
        Ok(())
    }
}
