//! Sorting a primitive's triangles into clusters that lie close together and are of a size. Each can then be culled, put in
//! order and shaded by itself.

use std::ops::Range;

use farglobe_geo::OrientedBox;
use glam::{DMat3, DMat4, DVec3, Mat3A, Vec3, Vec3A, Vec4};

use super::{Attribute, Layout};

/// With fewer triangles, a cluster would cost more to draw than it saves.
const LEAST_TO_SPLIT: usize = 900;
/// Unless they are large, and so cover as much as that many.
const LEAST_LARGE_TO_SPLIT: usize = 120;
/// A primitive is halved this often at most.
const MOST_SPLITS: u32 = 8;
/// The triangles of a large primitive are moved in bundles, which bounds the work.
const MOST_BUNDLES: usize = 1 << 16;
const BUNDLES_IN_A_RUN: usize = 48;
/// How much a difference in size counts beside one of place.
const WEIGHT_OF_SIZE: f32 = 4.0;

#[derive(Debug, Clone)]
pub struct Cluster {
    pub indices: Range<u32>,
    pub bounds: OrientedBox,
    /// Its longest edge if every triangle has one normal, and otherwise infinite.
    pub facet: f64,
    /// In order. Those at either end that are out of sight need not be drawn.
    pub runs: Box<[Run]>,
}

/// A few triangles that follow each other.
#[derive(Debug, Clone, Copy)]
pub struct Run {
    pub end: u32,
    /// Its least and its greatest corner, in 255ths of its cluster's box.
    corners: [[u8; 3]; 2],
}

impl Cluster {
    pub(super) fn byte_size(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.runs)
    }
}

impl Run {
    /// `cluster` is the box of its cluster, wherever that has been put.
    pub fn bounds(&self, cluster: &OrientedBox) -> OrientedBox {
        let [min, max] = self.corners.map(|corner| DVec3::from(corner.map(f64::from)) / 255.0);
        OrientedBox {
            center: cluster.center + cluster.half_axes * (min + max - 1.0),
            half_axes: cluster.half_axes * DMat3::from_diagonal(max - min),
        }
    }
}

/// Triangles that follow each other in the file.
struct Bundle {
    number: u32,
    /// Its middle, and its size.
    key: [f32; 4],
    min: Vec3,
    max: Vec3,
    facet: f32,
}

/// Reorders `indices`, unless `keeps_order`. They are to begin at `first` among the model's.
pub(super) fn sort(
    indices: &mut Vec<u32>,
    first: u32,
    words: &[u32],
    layout: Layout,
    keeps_order: bool,
) -> Vec<Cluster> {
    let triangles = (indices.len() / 3).div_ceil(MOST_BUNDLES).max(1);
    let axes = if indices.len() < 3 * LEAST_TO_SPLIT { Mat3A::IDENTITY } else { axes_of(words, layout) };
    let bundle = |(own, number)| Bundle::of(own, number, words, layout, axes.transpose());
    let mut bundles = Vec::from_iter(indices.chunks(3 * triangles).zip(0..).map(bundle));
    let (mut clusters, mut sorted) = (Vec::new(), Vec::with_capacity(indices.len()));
    let most_area = LEAST_TO_SPLIT as f32 * area_of(&bundles) / bundles.len() as f32;
    split(&mut bundles, if keeps_order { 0 } else { MOST_SPLITS }, most_area, &mut |bundles| {
        // Of faces in one plane the later shows, so within a cluster the file's order stays.
        bundles.sort_unstable_by_key(|bundle| bundle.number);
        let (start, (min, max)) = (first + sorted.len() as u32, corners_of(bundles));
        // With room for the rounding in turning them.
        let slack = 1e-6 * min.abs().max(max.abs()).max_element();
        let (min, max) = (min - slack, max + slack);
        let run = |bundles: &[Bundle]| {
            for bundle in bundles {
                sorted.extend(indices[3 * triangles * bundle.number as usize..].iter().take(3 * triangles));
            }
            let (least, greatest) = corners_of(bundles);
            let [least, greatest] =
                [least - slack, greatest + slack].map(|corner| (corner - min) / (max - min) * 255.0);
            let corners = [least.floor(), greatest.ceil()].map(|corner| corner.as_u8vec3().into());
            Run { end: first + sorted.len() as u32, corners }
        };
        let runs = bundles.chunks(BUNDLES_IN_A_RUN).map(run).collect();
        let bounds = OrientedBox::from_corners(min.as_dvec3(), max.as_dvec3());
        let bounds = bounds.transformed(&DMat4::from_mat3(axes.as_dmat3()));
        let facet = bundles.iter().map(|bundle| bundle.facet).fold(0.0, f32::max).into();
        clusters.push(Cluster { indices: start..first + sorted.len() as u32, bounds, facet, runs });
    });
    *indices = sorted;
    clusters
}

fn corners_of(bundles: &[Bundle]) -> (Vec3, Vec3) {
    bundles.iter().fold((Vec3::MAX, Vec3::MIN), |(min, max), bundle| (min.min(bundle.min), max.max(bundle.max)))
}

fn position_of(vertex: &[u32]) -> Vec3A {
    Vec3A::from_slice(bytemuck::cast_slice(vertex))
}

/// Along which the vertices spread most, and least. A tile's own axes are often the Earth's, in which boxes fit badly.
fn axes_of(words: &[u32], layout: Layout) -> Mat3A {
    const SAMPLES: usize = 512;
    let vertices = words.chunks_exact(layout.stride());
    let some = Vec::from_iter(
        vertices.clone().step_by(vertices.len().div_ceil(SAMPLES)).map(|own| position_of(own).as_dvec3()),
    );
    let middle = some.iter().sum::<DVec3>() / some.len() as f64;
    let widest_in = |flatten: &dyn Fn(DVec3) -> DVec3| {
        let spread =
            |axis: DVec3| some.iter().map(|&point| flatten(point - middle)).map(|own| own * own.dot(axis)).sum();
        (0..8).try_fold(flatten(DVec3::new(1.0, 0.7, 0.4)), |axis, _| DVec3::try_normalize(spread(axis)))
    };
    let x = widest_in(&|point| point).unwrap_or(DVec3::X);
    let z = widest_in(&|point| point - x * point.dot(x)).map(|y| x.cross(y)).filter(|z| z.length() > 0.5);
    let z = z.map_or(x.any_orthonormal_vector(), DVec3::normalize);
    DMat3::from_cols(x, z.cross(x), z).as_mat3().into()
}

/// Up to a factor.
fn area_of(bundles: &[Bundle]) -> f32 {
    bundles.iter().map(|bundle| bundle.key[3].powi(2)).sum()
}

fn split(bundles: &mut [Bundle], splits: u32, most_area: f32, found: &mut impl FnMut(&mut [Bundle])) {
    let is_large = || bundles.len() >= LEAST_LARGE_TO_SPLIT && area_of(bundles) > most_area;
    if splits == 0 || bundles.len() < LEAST_TO_SPLIT && !is_large() {
        return found(bundles);
    }
    let keys = bundles.iter().map(|bundle| Vec4::from(bundle.key));
    let (min, max) = keys.fold((Vec4::MAX, Vec4::MIN), |(min, max), key| (min.min(key), max.max(key)));
    let (axis, half) = ((max - min).max_position(), bundles.len() / 2);
    bundles.select_nth_unstable_by(half, |a, b| a.key[axis].total_cmp(&b.key[axis]));
    let (low, high) = bundles.split_at_mut(half);
    split(low, splits - 1, most_area, found);
    split(high, splits - 1, most_area, found);
}

impl Bundle {
    fn of(indices: &[u32], number: u32, words: &[u32], layout: Layout, turn: Mat3A) -> Self {
        let (stride, normal_at) = (layout.stride(), layout.offset(Attribute::Normal));
        let color_at = layout.offset(Attribute::Color);
        let (mut min, mut max, mut longest, mut is_flat) = (Vec3A::MAX, Vec3A::MIN, 0f32, true);
        for triangle in indices.as_chunks::<3>().0 {
            let vertices = triangle.map(|index| &words[index as usize * stride..][..stride]);
            let [a, b, c] = vertices.map(|vertex| turn * position_of(vertex));
            (min, max) = (min.min(a).min(b).min(c), max.max(a).max(b).max(c));
            longest = longest.max(a.distance_squared(b)).max(b.distance_squared(c)).max(c.distance_squared(a));
            is_flat &=
                normal_at.is_some_and(|at| vertices.iter().all(|own| own[at..at + 2] == vertices[0][at..at + 2]));
            is_flat &= color_at.is_none_or(|at| vertices.iter().all(|own| own[at] == vertices[0][at]));
        }
        let (key, facet) = (min.midpoint(max).extend(WEIGHT_OF_SIZE * min.distance(max)), longest.sqrt());
        let facet = if is_flat { facet } else { f32::INFINITY };
        Self { number, key: key.into(), min: min.into(), max: max.into(), facet }
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn every_triangle_stays_whole_and_within_its_cluster() {
        let mut random = fastrand::Rng::with_seed(5);
        for count in [1, 899, 5000, 3 * MOST_BUNDLES + 1] {
            let corners = Vec::from_iter((0..count).flat_map(|_| {
                let corner = Vec3::new(random.f32(), random.f32(), 0.0) * 1000.0;
                let corner = corner.with_z(corner.x / 2.0);
                [corner, corner + Vec3::X, corner + Vec3::Y]
            }));
            let mut indices = Vec::from_iter(0..corners.len() as u32);
            let clusters = sort(&mut indices, 7, bytemuck::cast_slice(&corners), Layout::default(), false);
            assert_eq!(clusters.len() > 1, count >= LEAST_TO_SPLIT);
            assert!(clusters.iter().flat_map(|cluster| cluster.indices.clone()).eq(7..7 + corners.len() as u32));
            for Cluster { indices: own, bounds, runs, .. } in clusters {
                let is_within = |at: u32| {
                    let corner = corners[indices[at as usize - 7] as usize].as_dvec3();
                    let run = runs.iter().find(|run| at < run.end).unwrap();
                    bounds.distance(corner) < 1e-3 && run.bounds(&bounds).distance(corner) < 1e-3
                };
                assert!(own.into_iter().all(is_within));
            }
            let mut triangles = indices.as_chunks::<3>().0.to_vec();
            triangles.sort_unstable();
            assert!(triangles.into_flattened().into_iter().eq(0..corners.len() as u32));
        }
    }
}
