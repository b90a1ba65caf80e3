//! Carries a figure from the geographic map onto another, or onto a rolled one.

use farglobe_geo::{OrientedBox, Place, Projection, Sphere};
use glam::{DMat3, DVec3, DVec4, Vec3};

use crate::Figure;
use crate::arc::up_at;
use crate::figure::{edges, extremes, pack};

fn place_of(figure: &Figure, projection: Projection, offset: DVec3) -> Place {
    projection.geographic().unproject(figure.origin + offset)
}

/// `figure` is from `pliable`.
pub fn bend(figure: &Figure, projection: Projection) -> Figure {
    let mut bent = figure.clone();
    if figure.is_empty() {
        return bent;
    }
    let anchor = place_of(figure, projection, DVec3::ZERO);
    let (origin, axes) = (projection.project(anchor), projection.world_from_local(anchor));
    let carried = |offset: DVec3| projection.project(place_of(figure, projection, offset)) - origin;
    for vertex in &mut bent.vertices {
        let offset = Vec3::from(vertex.position).as_dvec3();
        vertex.position = carried(offset).as_vec3().into();
        if let Projection::Rolled(roll) = projection {
            let [east, north, up, lift] = vertex.normal;
            let level = roll.shrunk(place_of(figure, projection, offset)).ecef_from_local();
            vertex.normal = pack(level * DVec3::from([east, north, up].map(f64::from)));
            vertex.normal[3] = lift;
        }
    }
    bent.lines.points.iter_mut().chain(&mut bent.outline.points).for_each(|point| *point = carried(*point));
    bent.origin = origin;
    bent.sag = if projection.is_flat() { 0.0 } else { sag(&bent, projection) };

    let strands = bent.lines.points.iter().chain(&bent.outline.points).copied();
    let (min, max) = extremes(corners(&bent).chain(strands).map(|point| axes.transpose() * point));
    let half_axes = axes * DMat3::from_diagonal((max - min) / 2.0 + bent.sag);
    bent.bounds = OrientedBox { center: axes * min.midpoint(max), half_axes };

    if figure.uv_rows != [DVec4::ZERO; 2] {
        let width = projection.body().map_width();
        let on_one_side = corners(figure).map(|at| at.with_x(at.x - (at.x / width).round() * width));
        let pairs = Vec::from_iter(on_one_side.map(|offset| [offset, carried(offset)]));
        let spread = projection.stretch(anchor) / projection.geographic().stretch(anchor);
        bent.uv_rows = figure.uv_rows.map(|row| refit(row, axes * (row.truncate() / spread), &pairs));
    }
    bent
}

/// Holds what `bend` would make of a figure, and is far quicker to find.
pub fn bent_sphere(figure: &Figure, projection: Projection) -> Sphere {
    let (middle, reach) = (place_of(figure, projection, figure.bounds.center), figure.bounds.half_axes * DVec3::ONE);
    let radius = projection.body().equatorial_radius();
    let poleward = Place { latitude: middle.latitude.abs() + reach.y / radius, ..middle };
    let growth = 1.01 * projection.stretch(poleward).y * (1.0 + (middle.height.abs() + reach.z) / radius);
    Sphere { center: projection.project(middle), radius: reach.length() * growth }
}

fn corners(figure: &Figure) -> impl Iterator<Item = DVec3> {
    figure.vertices.iter().map(|vertex| Vec3::from(vertex.position).as_dvec3())
}

fn sag(figure: &Figure, projection: Projection) -> f64 {
    let up = |offset: DVec3| up_at(projection, figure.origin + offset);
    let (ups, lines) = (Vec::from_iter(corners(figure).map(up)), &figure.lines);
    let sides = figure.indices.as_chunks().0.iter().copied().flat_map(edges);
    let chords = (1..lines.points.len()).filter(|&i| lines.ends.binary_search(&(i as u32)).is_err());
    let widest = (sides.map(|(a, b)| ups[a as usize].distance_squared(ups[b as usize])))
        .chain(chords.map(|i| up(lines.points[i - 1]).distance_squared(up(lines.points[i]))))
        .fold(0.0, f64::max);
    crate::draft::sag_of(widest, figure.origin.length())
}

/// The row along `direction` that spans as much over the second of each pair of points as `row` does over the first.
fn refit(row: DVec4, direction: DVec3, pairs: &[[DVec3; 2]]) -> DVec4 {
    let values = pairs.iter().map(|[old, new]| DVec3::new(row.dot(old.extend(1.0)), direction.dot(*new), 0.0));
    let (min, max) = extremes(values);
    let scale = (max.x - min.x) / (max.y - min.y).max(1e-9);
    (direction * scale).extend(min.x - min.y * scale)
}
