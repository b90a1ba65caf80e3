//! Where shadow maps lie. A window's side is a power of two, and it stands on a grid of cells that is fixed to the world,
//! so as the camera moves it keeps most of its cells, and its texels never slide.

use farglobe_draw::{DrawList, Shadows};
use farglobe_geo::{View, Volume};
use glam::{DMat3, DVec2, DVec3, I64Vec2};

use super::casters::Casters;

pub(super) const MAX_CASCADES: usize = 4;
/// Along each side of a window.
pub(super) const CELLS: i64 = Shadows::CELLS as i64;
/// From one window's side to the next one's, at most.
const MOST_DOUBLINGS: f64 = 2.0;
/// Along the light, in metres. What is farther casts nothing.
const LONGEST_REACH: f64 = 200_000.0;
/// At the usual size of a map, a texel that covers no more pixels than this is fine enough.
const PIXELS_TO_A_TEXEL: f64 = 1.4;
const USUAL_SIZE: f64 = 2048.0;
const LEAST_SIDE: f64 = 1.0 / 64.0;

/// A square, in the light's axes from the world's origin.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Window {
    pub(super) min: DVec2,
    pub(super) side: f64,
    /// The nearest depth in the view that it is meant for.
    from: f64,
}

pub(super) struct Cascades {
    /// Right, up, and towards the light.
    pub(super) axes: DMat3,
    /// What all the maps span along the last of those.
    pub(super) depths: [f64; 2],
    /// Finest first.
    pub(super) windows: Vec<Window>,
    /// Of all that casts.
    casting: Extent,
    /// The fraction of a window that lookups cannot use.
    border: f64,
}

pub(super) type Extent = [DVec3; 2];

fn union(a: Extent, b: Extent) -> Extent {
    [a[0].min(b[0]), a[1].max(b[1])]
}

pub(super) fn extent_of(volume: &Volume, axes: &DMat3) -> Extent {
    let center = axes.transpose() * volume.center();
    let reach = DVec3::from([0, 1, 2].map(|i| volume.reach(axes.col(i))));
    [center - reach, center + reach]
}

/// What of it anything can shade.
fn shaded([min, max]: Extent, casting: Extent) -> [DVec2; 2] {
    [min.max(casting[0]).truncate(), max.min(casting[1]).truncate()]
}

impl Window {
    /// Wherever the extent lies on the grid.
    fn side_for([min, max]: [DVec2; 2], border: f64) -> f64 {
        (max - min).max_element() / (1.0 - 1.0 / CELLS as f64 - 2.0 * border)
    }

    fn around([min, max]: [DVec2; 2], side: f64, from: f64) -> Self {
        let cell = side / CELLS as f64;
        Self { min: (min.midpoint(max) / cell).round() * cell - side / 2.0, side, from }
    }

    pub(super) fn first_cell(&self) -> I64Vec2 {
        (self.min / self.side * CELLS as f64).round().as_i64vec2()
    }

    fn holds(&self, [min, max]: [DVec2; 2], border: f64) -> bool {
        (min - self.min).min(self.min + self.side - max).min_element() >= border * self.side
    }

    fn touches(&self, [min, max]: [DVec2; 2]) -> bool {
        (max - self.min).min(self.min + self.side - min).min_element() >= 0.0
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

/// The greatest depth of a span that `fits`, by halving.
fn farthest([mut low, mut high]: [f64; 2], fits: impl Fn(f64) -> bool) -> f64 {
    if fits(high) {
        return high;
    }
    for _ in 0..12 {
        let middle = low.midpoint(high);
        *if fits(middle) { &mut low } else { &mut high } = middle;
    }
    low
}

impl Cascades {
    pub(super) fn of(list: &DrawList, shadows: &Shadows, casters: &Casters) -> Option<Self> {
        let (view, light) = (list.whole_view(), list.light.world);
        let right = DVec3::Z.cross(light).normalize_or(DVec3::X);
        let axes = DMat3::from_cols(right, light.cross(right), light);
        let casting = casters.volumes().map(|volume| extent_of(volume, &axes)).reduce(union)?;
        let [near, far] = receiving_depths(list, shadows, casters)?;
        let extent =
            |depths| slice(view, depths, shadows.drop).map(|corner| [axes.transpose() * corner; 2]).reduce(union);
        let lowest = extent([near, far])?[0].z;
        let shaded = |depths| Some(shaded(extent(depths)?, casting)).filter(|[min, max]| min.cmple(*max).all());
        let border = 3.0 / f64::from(shadows.size);
        let widest = Window::side_for(shaded([near, far])?, border).max(LEAST_SIDE).log2().ceil();
        // Texels much finer than the pixels that show them would be wasted. A low light draws them out along the ground.
        let height = view.projection.world_from_local(view.place()).z_axis.dot(light);
        let texel = view.pixel_size(near) * PIXELS_TO_A_TEXEL * (2.0 * height).min(1.0);
        let finest = (f64::from(shadows.size).min(USUAL_SIZE) * texel).max(LEAST_SIDE).log2().floor();
        let steps = (MAX_CASCADES - 1) as f64;
        let doublings = (widest - finest).clamp(0.0, steps * MOST_DOUBLINGS);
        let mut sides = Vec::from_iter(
            (0..MAX_CASCADES).map(|index| (widest - (doublings * (1.0 - index as f64 / steps)).ceil()).exp2()),
        );
        sides.dedup();

        let (mut windows, mut from) = (Vec::new(), near);
        for side in sides {
            let fits = |to| shaded([from, to]).is_none_or(|own| Window::side_for(own, border) <= side);
            let to = if side == widest.exp2() { far } else { farthest([from, far], fits) };
            if let Some(own) = shaded([from, to]).filter(|_| to > from || to == far && windows.is_empty()) {
                windows.push(Window::around(own, side, if windows.is_empty() { f64::MIN } else { from }));
            }
            from = to;
        }
        let (bottom, top) = (lowest.max(casting[0].z), casting[1].z.min(lowest + shadows.distance + LONGEST_REACH));
        let step = (top - bottom).max(windows.last()?.side).log2().ceil().exp2();
        (bottom <= top).then(|| Self {
            axes,
            depths: [((bottom / step) - 0.01).floor() * step, ((top / step) + 0.01).ceil() * step],
            windows,
            casting,
            border,
        })
    }

    /// The one cascade that will do for all of a thing that comes as near as `depth`.
    pub(super) fn single(&self, volume: &Volume, depth: f64) -> Option<usize> {
        let shaded = shaded(extent_of(volume, &self.axes), self.casting);
        let is_out_of_reach = !shaded[0].cmple(shaded[1]).all();
        let will_do = |window: &Window| window.from <= depth && window.holds(shaded, self.border);
        let mut touched =
            (0..self.windows.len()).filter(|&index| !is_out_of_reach && self.windows[index].touches(shaded));
        let only = [touched.next().or(Some(0)), touched.next()];
        self.windows.iter().position(will_do).or(only[0].filter(|_| only[1].is_none()))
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
            let window = Window::around(extent, Window::side_for(extent, 3.0 / 2048.0).log2().ceil().exp2(), 0.0);
            let texels = window.min / window.side * 2048.0;
            assert!(window.holds(extent, 3.0 / 2048.0) && texels.abs_diff_eq(texels.round(), 1e-3), "{window:?}");
        }
    }
}
