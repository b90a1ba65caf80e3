//! The cells of the S2 library: quadtrees on the six faces of a cube.

use glam::{DMat4, DVec3};

use crate::{Body, OrientedBox, Place};

const MAX_LEVEL: u32 = 30;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct S2Cell {
    face: u64,
    level: u32,
    /// Its i and j among the cells of its level.
    index: [u64; 2],
}

impl S2Cell {
    /// An id is the face, two bits a level along a Hilbert curve, and a closing 1.
    pub fn from_id(id: u64) -> Option<Self> {
        let (face, unused) = (id >> 61, id.trailing_zeros());
        let level = MAX_LEVEL.checked_sub(unused / 2).filter(|_| face < 6 && unused % 2 == 0)?;
        let (mut index, mut is_swapped, mut inversion) = ([0, 0], face % 2 == 1, 0);
        for step in (1..=level).map(|depth| id >> (61 - 2 * depth) & 3) {
            let (i, j) = (step >> 1 ^ inversion, (step >> 1 ^ step) & 1 ^ inversion);
            index =
                if is_swapped { [2 * index[0] + j, 2 * index[1] + i] } else { [2 * index[0] + i, 2 * index[1] + j] };
            is_swapped ^= step == 0 || step == 3;
            inversion ^= u64::from(step == 3);
        }
        Some(Self { face, level, index })
    }

    /// The one at `index` among those `depth` levels below it.
    pub fn descendant(self, depth: u32, index: [u64; 2]) -> Self {
        let excess = (self.level + depth).saturating_sub(MAX_LEVEL);
        let index = [0, 1].map(|axis| (self.index[axis] << (depth - excess)) + (index[axis] >> excess));
        Self { level: self.level + depth - excess, index, ..self }
    }

    /// The place at fractions of the cell. S2's directions are read as geodetic latitude and longitude.
    fn place(self, fractions: [f64; 2], height: f64) -> Place {
        let [u, v] = [0, 1].map(|axis| {
            let centred = (self.index[axis] as f64 + fractions[axis]) / f64::from(1u32 << self.level) * 2.0 - 1.0;
            centred * (centred.abs() + 2.0) / 3.0
        });
        let faces = [[1.0, u, v], [-u, 1.0, v], [-u, -v, 1.0], [-1.0, -v, -u], [v, -1.0, -u], [v, u, -1.0]];
        let [x, y, z] = faces[self.face as usize];
        Place::new(y.atan2(x), z.atan2(x.hypot(y)), height)
    }

    /// In ECEF.
    pub fn bounds(self, body: Body, heights: [f64; 2]) -> OrientedBox {
        let axes = self.place([0.5; 2], 0.0).ecef_from_local();
        let (mut min, mut max) = (DVec3::MAX, DVec3::MIN);
        for sample in 0..18 {
            let place = self.place([sample % 3, sample / 3 % 3].map(|half| half as f64 / 2.0), heights[sample / 9]);
            let point = axes.transpose() * body.point_at(place);
            (min, max) = (min.min(point), max.max(point));
        }
        // Edges bulge a little between the samples.
        let margin = DVec3::new(1.0, 1.0, 0.0) * (max - min).length() * 0.05 / f64::from(1u32 << self.level);
        OrientedBox::from_corners(min - margin, max + margin).transformed(&DMat4::from_mat3(axes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_name_the_places_that_s2_gives_them() {
        for (id, expected) in [
            (0x1 << 60, [0.0000000, 0.0000000]),
            (0x2c << 56, [112.6198649, -21.0375110]),
            (0x47900b << 40, [8.5044318, 47.4088413]),
            (0x89c25a3 << 36, [-73.9947563, 40.7073444]),
            (0xafd5 << 48, [93.4416149, -80.0806517]),
        ] {
            let [longitude, latitude, _] = S2Cell::from_id(id).unwrap().place([0.5; 2], 0.0).to_degrees();
            assert!(glam::DVec2::new(longitude, latitude).abs_diff_eq(expected.into(), 1e-6), "{id:x}");
        }
        assert!([0, 0xd << 60, 0x2 << 60 | 2].map(S2Cell::from_id).iter().all(Option::is_none));
    }

    #[test]
    fn a_box_holds_its_cell() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let level = random.u32(..8).pow(2) / 2;
            let cell = S2Cell { face: random.u64(..6), level, index: [(); 2].map(|()| random.u64(..1 << level)) };
            let mut edgy = || (random.f64() * 1.4 - 0.2).clamp(0.0, 1.0);
            let point = cell.place([edgy(), edgy()], edgy() * 900.0).to_ecef();
            assert!(cell.bounds(Body::Earth, [0.0, 900.0]).distance(point) < 1e-6, "{cell:?}");
        }
    }
}
