//! Where shadow maps lie. Windows come in few sizes and stand on a coarse grid that is fixed to the world, so as the
//! camera moves they mostly stay as they are, and their texels never slide.

use farglobe_draw::{DrawList, Shadows};
use farglobe_geo::{Frustum, View, Volume};
use glam::{DMat3, DVec2, DVec3};

use super::casters::Casters;

pub(super) const MAX_CASCADES: usize = 4;
/// A window moves in steps of this fraction of its side.
const STEP: f64 = 1.0 / 8.0;
/// How much of the splitting of the view's depth is logarithmic, and not even.
const LOGARITHMIC: f64 = 0.9;
/// Along the light, in metres. What is farther casts nothing.
const LONGEST_REACH: f64 = 200_000.0;

/// A square, in the light's axes from the world's origin.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Window {
    pub(super) min: DVec2,
    pub(super) side: f64,
}

pub(super) struct Cascades {
    /// Right, up, and towards the light.
    pub(super) axes: DMat3,
    /// What all the maps span along the last of those.
    pub(super) depths: [f64; 2],
    /// Finest first.
    pub(super) windows: Vec<Window>,
}

type Extent = [DVec3; 2];

fn union(a: Extent, b: Extent) -> Extent {
    [a[0].min(b[0]), a[1].max(b[1])]
}

impl Window {
    /// `border` is the fraction of it that lookups cannot use.
    fn around([min, max]: [DVec2; 2], least_side: f64, border: f64) -> Self {
        let wanted = ((max - min).max_element() / (1.0 - STEP - 2.0 * border)).max(least_side);
        let side = ((2.0 * wanted.log2()).ceil() / 2.0).exp2();
        Self { min: (min.midpoint(max) / (side * STEP)).round() * side * STEP - side / 2.0, side }
    }

    fn holds(&self, [min, max]: [DVec2; 2], border: f64) -> bool {
        (min - self.min).min(self.min + self.side - max).min_element() >= border * self.side
    }

    pub(super) fn view(&self, seen: &View, axes: DMat3, top: f64, size: u32) -> View {
        let half = DVec2::splat(self.side / 2.0);
        let frustum = Frustum { orthographic: true, min: -half, max: half };
        View {
            eye: axes * (self.min + half).extend(top),
            orientation: axes,
            frustum,
            size: [size; 2],
            pixel_ratio: 1.0,
            ..*seen
        }
    }
}

/// The corners of the part of a view that lies between two depths, and no more than `drop` below the eye.
fn slice(view: &View, depths: [f64; 2], drop: f64) -> impl Iterator<Item = DVec3> {
    let (size, up) = (DVec2::from(view.size.map(f64::from)), view.projection.world_from_local(view.place()).z_axis);
    let corner = move |i: usize| view.ray(DVec2::new((i & 1) as f64, (i >> 1 & 1) as f64) * size).at(depths[i >> 2]);
    let height = move |point: DVec3| up.dot(point - view.eye) + drop;
    let edges = (0..8).flat_map(|from| [1, 2, 4].map(|axis| [from, from ^ axis]));
    edges
        .map(move |ends| ends.map(corner))
        .filter(move |[from, _]| height(*from) >= 0.0)
        .map(
            move |[from, to]| {
                if height(to) >= 0.0 { to } else { from.lerp(to, height(from) / (height(from) - height(to))) }
            },
        )
        .chain((0..8).map(corner).filter(move |&point| height(point) >= 0.0))
}

/// The depths between which there is anything to receive a shadow.
fn receiving_depths(list: &DrawList, shadows: &Shadows, casters: &Casters) -> Option<[f64; 2]> {
    let (view, sides) = (list.whole_view(), list.whole_view().side_planes());
    let span = |volume: &Volume| {
        let (middle, reach) = (view.depth_of(volume.center()), volume.reach(view.forward()));
        // Nothing within the picture is nearer along the line of sight than this part of its distance.
        let widest = view.frustum.min.abs().max(view.frustum.max.abs()).extend(1.0).length();
        let nearest = if view.frustum.orthographic { 0.0 } else { volume.distance(view.eye) / widest };
        [(middle - reach).max(nearest), middle + reach]
    };
    let spans = casters.receivers.iter().filter(|volume| sides.may_see(volume)).map(span);
    let [near, far] = spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
    let corners = slice(view, [near, far.min(shadows.distance)], shadows.drop);
    let far = corners.map(|corner| view.depth_of(corner)).reduce(f64::max)?;
    (near < shadows.distance).then_some([near, far])
}

impl Cascades {
    pub(super) fn of(list: &DrawList, shadows: &Shadows, casters: &Casters) -> Option<Self> {
        let (view, light) = (list.whole_view(), list.light.world);
        let right = DVec3::Z.cross(light).normalize_or(DVec3::X);
        let axes = DMat3::from_cols(right, light.cross(right), light);
        let extent_of = |volume: &Volume| {
            let (center, reach) =
                (axes.transpose() * volume.center(), DVec3::from([0, 1, 2].map(|i| volume.reach(axes.col(i)))));
            [center - reach, center + reach]
        };
        let casting = casters.volumes().map(extent_of).reduce(union)?;
        let [near, far] = receiving_depths(list, shadows, casters)?;
        let height = view.projection.world_from_local(view.place()).z_axis.dot(light);
        let split = |index: usize| {
            let (part, start) = (index as f64 / MAX_CASCADES as f64, near.max(far / 1000.0));
            let (even, logarithmic) = (near + (far - near) * part, start * (far / start).powf(part));
            if index == 0 || view.frustum.orthographic { even } else { even + (logarithmic - even) * LOGARITHMIC }
        };
        let (border, mut windows, mut lowest) = (3.0 / f64::from(shadows.size), Vec::<Window>::new(), f64::MAX);
        for depths in (0..MAX_CASCADES).map(|index| [split(index), split(index + 1)]) {
            let corners = slice(view, depths, shadows.drop).map(|corner| [axes.transpose() * corner; 2]);
            let Some([min, max]) = corners.reduce(union) else { continue };
            let shaded = [min.max(casting[0]).truncate(), max.min(casting[1]).truncate()];
            lowest = lowest.min(min.z);
            if shaded[0].cmple(shaded[1]).all() && !windows.iter().any(|window| window.holds(shaded, border)) {
                // Texels much finer than the pixels that show them would only be drawn more often. A low light draws them out.
                let least_side =
                    (f64::from(shadows.size.min(2048)) * view.pixel_size(depths[0]) * height / 2.0).max(0.01);
                windows.push(Window::around(shaded, least_side, border));
            }
        }
        windows.sort_by(|a, b| a.side.total_cmp(&b.side));
        let (bottom, top) = (lowest.max(casting[0].z), casting[1].z.min(lowest + shadows.distance + LONGEST_REACH));
        let step = (top - bottom).max(windows.last()?.side).log2().ceil().exp2();
        (bottom <= top).then(|| Self {
            axes,
            depths: [((bottom / step) - 0.01).floor() * step, ((top / step) + 0.01).ceil() * step],
            windows,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_holds_its_extent_and_keeps_its_texels_where_they_are() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let min = DVec2::new(random.f64(), random.f64()) * 6e6;
            let extent = [min, min + DVec2::new(random.f64(), random.f64()) * 10f64.powf(random.f64() * 5.0)];
            let window = Window::around(extent, 0.01, 3.0 / 2048.0);
            let texels = window.min / window.side * 2048.0;
            assert!(window.holds(extent, 3.0 / 2048.0) && texels.abs_diff_eq(texels.round(), 1e-3), "{window:?}");
        }
    }
}
