//! Which volumes of one colour are counted in the stencil together. Such a run is coloured once, so translucent ones that
//! may overlap keep to different runs.

use farglobe_draw::ShapeDraw;
use farglobe_geo::Sphere;

use crate::state::WINDING;

/// Looking through more would cost more than another run does.
const MOST_OPEN: usize = 16;

/// The runs that have room, each with its number and what is in it.
#[derive(Default)]
pub(super) struct Volumes(Vec<(usize, Vec<Sphere>)>);

impl Volumes {
    pub(super) fn close_all(&mut self) {
        self.0.clear();
    }

    /// `last` is the last number that any run was given.
    pub(super) fn run_for(&mut self, draw: &ShapeDraw, last: &mut usize) -> usize {
        let (own, is_opaque) = (draw.bounds, draw.color[3] == u8::MAX);
        let is_apart = |other: &Sphere| own.center.distance_squared(other.center) > (own.radius + other.radius).powi(2);
        let found = self.0.iter().position(|(_, others)| is_opaque || others.iter().all(is_apart));
        let index = found.unwrap_or_else(|| {
            self.0.drain(..self.0.len().saturating_sub(MOST_OPEN - 1));
            *last += 1;
            self.0.push((*last, Vec::new()));
            self.0.len() - 1
        });
        let (number, members) = &mut self.0[index];
        members.push(own);
        // One more could wrap the count round to nothing.
        if members.len() == usize::from(WINDING) { self.0.remove(index).0 } else { *number }
    }
}
