//! The sphere that `camera.fit` or `camera.track` frames.

use farglobe_geo::{Sphere, Volume};
use farglobe_protocol::object::Kind;

use glam::{DMat4, DVec3};

use super::model::OpenModel;
use super::shapes::local_sphere;
use super::staging::{Item, Staging};
use super::tileset::OpenTileset;
use super::voxels::OpenVoxels;

/// In ECEF. `id` names an object, a group, or an entity after its file's id and a slash. `None` if nothing of it has
/// loaded, or is there at this time.
pub(crate) fn sphere_of(id: &str, staging: &mut Staging) -> Option<Sphere> {
    let scene = staging.scene;
    let (named, entity) = scene.objects.named(id)?;
    let mut spheres = Vec::new();
    let mut include = |staging: &mut Staging, item: &Item| {
        if entity.is_none() || entity == item.entity.map(|id| &**id) {
            spheres.extend(own_sphere(staging, item));
        }
    };
    match named.object.kind {
        Kind::Group(_) => {
            let members = scene.objects.iter().filter(|entry| super::lineage(entry, scene).any(|own| own == id));
            members.for_each(|entry| staging.visit(entry, &mut include));
        }
        _ => staging.visit(named, &mut include),
    }
    let corners = |sphere: &Sphere| [sphere.center - sphere.radius, sphere.center + sphere.radius];
    let [min, max] = spheres.iter().map(corners).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
    let center = min.midpoint(max);
    Some(Sphere {
        center,
        radius: spheres.iter().map(|one| one.center.distance(center) + one.radius).fold(0.0, f64::max),
    })
}

fn own_sphere(staging: &mut Staging, item: &Item) -> Option<Sphere> {
    let shape = match &item.object.kind {
        Kind::Tileset(content, detail) => return Some(OpenTileset::new(item, content, detail, staging)?.sphere()),
        Kind::Model(content, enlargement) => {
            return Some(OpenModel::new(item, content, enlargement, staging)?.sphere());
        }
        Kind::Voxels(voxels) => return Some(OpenVoxels::new(item, voxels, staging)?.sphere()),
        Kind::Shape(shape) => shape,
        Kind::Group(_) | Kind::Vector(..) => return None,
    };
    let body = staging.scene.body;
    let sphere = if shape.spot.position.is_some() {
        let place = staging.position(&shape.spot)?;
        let place = staging.stood(shape, place);
        let axes = body.globe().world_from_local(place) * staging.attitude(&shape.spot, &shape.turn, place);
        Volume::Sphere(local_sphere(staging, item, shape)?)
            .transformed(&DMat4::from_mat3_translation(axes, body.point_at(place)))
    } else {
        let sphere = farglobe_tessellate::sphere(shape, body.globe())?;
        let middle = body.place_at(sphere.center);
        let is_grounded = shape.form.is_draped() || shape.spot.height_reference != Default::default();
        let lift = if is_grounded { middle.up() * staging.ground_under(middle) } else { DVec3::ZERO };
        Volume::Sphere(Sphere { center: sphere.center + lift, ..sphere })
    };
    Some(item.family.moved(body.globe()).map_or(sphere, |moved| sphere.transformed(moved)).sphere())
}
