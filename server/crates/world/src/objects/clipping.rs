//! Clipping planes and polygons, prepared for drawing.

use farglobe_draw::{Clipping, Cutout};
use farglobe_geo::{Body, Place};
use farglobe_protocol::object::{ClippingPlane, ClippingPlanes, ClippingPolygons};
use glam::{DMat4, DVec2, DVec3};

const MAX_STRIPS: usize = 1024;
/// Each pixel tests all the edges of its strip.
const MAX_EDGES_IN_A_STRIP: usize = 512;
/// The cosine of how far a corner may be from the middle of them all: 80°.
const LEAST_NEARNESS: f64 = 0.1736;

/// The planes are in the coordinates that `ecef_from_local` places.
pub(crate) fn clipping(
    body: Body,
    planes: Option<&ClippingPlanes>,
    polygons: Option<&ClippingPolygons>,
    ecef_from_local: &DMat4,
) -> Result<Option<Clipping>, String> {
    let cutout = polygons.filter(|all| !all.polygons.is_empty()).map(|all| cutout(body, all)).transpose()?;
    let cuts = cutout.is_some() || planes.is_some();
    Ok(cuts.then(|| Clipping { cutout, ..planes_in(planes, ecef_from_local) }))
}

/// Carried by a matrix out of their own coordinates.
pub(super) fn planes_in(planes: Option<&ClippingPlanes>, outer_from_local: &DMat4) -> Clipping {
    let Some(planes) = planes else {
        return Clipping { planes: Vec::new(), is_union: false, edge: ([0; 4], 0.0), cutout: None };
    };
    let carry = outer_from_local.inverse().transpose();
    let carried = |ClippingPlane { normal, distance }: &ClippingPlane| {
        let plane = carry * DVec3::from(normal.map(|part| part.0)).normalize().extend(distance.0);
        plane / plane.truncate().length()
    };
    Clipping {
        planes: planes.planes.iter().map(carried).collect(),
        is_union: planes.union_clipping_regions,
        edge: (planes.edge_color.map_or([u8::MAX; 4], |color| color.0), planes.edge_width.map_or(0.0, |width| width.0)),
        cutout: None,
    }
}

fn cutout(body: Body, ClippingPolygons { polygons, inverse }: &ClippingPolygons) -> Result<Cutout, String> {
    let on_ground = |place: &farglobe_protocol::Place| Place::from_degrees(place.longitude, place.latitude, 0.0);
    let up = polygons.iter().flatten().map(|place| on_ground(place).up()).sum::<DVec3>().normalize_or(DVec3::Z);
    if polygons.iter().flatten().any(|place| on_ground(place).up().dot(up) < LEAST_NEARNESS) {
        return Err("must lie within 80° of their middle".into());
    }
    // The verticals near a place all but meet where its own reaches the Earth's axis.
    let middle = Place::new(up.y.atan2(up.x), up.z.atan2(up.truncate().length()), 0.0);
    let (ground, axes) = (body.point_at(middle), middle.ecef_from_local());
    let radius = ground.truncate().length() / middle.latitude.cos();
    let apex = ground - up * radius;
    let [east, north, depth] =
        [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.extend(-axis.dot(apex)) / radius);
    let project = |place| {
        let point = body.point_at(on_ground(place)).extend(1.0);
        DVec2::new(east.dot(point), north.dot(point)) / depth.dot(point)
    };
    let rings: Vec<Vec<DVec2>> = polygons.iter().map(|polygon| polygon.iter().map(project).collect()).collect();
    let (min, max) =
        rings.iter().flatten().fold((DVec2::MAX, DVec2::MIN), |(min, max), &at| (min.min(at), max.max(at)));
    let size = (max - min).max(DVec2::splat(1e-12));

    let mut strips = vec![Vec::new(); rings.iter().map(Vec::len).sum::<usize>().div_ceil(4).min(MAX_STRIPS)];
    let count = strips.len();
    for ring in &rings {
        let edges =
            || ring.iter().zip(ring.iter().cycle().skip(1)).map(|(&from, &to)| [from, to].map(|at| (at - min) / size));
        let is_clockwise = edges().map(|[from, to]| from.perp_dot(to)).sum::<f64>() < 0.0;
        for [from, to] in edges().map(|[from, to]| if is_clockwise { [to, from] } else { [from, to] }) {
            // A little wide, for the shader's rounding.
            let strip = |y: f64| ((y * count as f64) as usize).min(count - 1);
            for edges in &mut strips[strip(from.y.min(to.y) - 1e-6)..=strip(from.y.max(to.y) + 1e-6)] {
                edges.push([from.x, from.y, to.x, to.y].map(|number| number as f32));
                if edges.len() > MAX_EDGES_IN_A_STRIP {
                    return Err(format!("have over {MAX_EDGES_IN_A_STRIP} edges side by side"));
                }
            }
        }
    }
    let rows = [(east - depth * min.x) / size.x, (north - depth * min.y) / size.y, depth];
    Ok(Cutout { rows, strips, is_inverse: *inverse })
}
