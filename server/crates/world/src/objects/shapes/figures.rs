//! Making and placing the shapes that are triangles and lines.

use std::borrow::Cow;
use std::sync::Arc;

use farglobe_content::LoadError;
use farglobe_draw::FigureRef;
use farglobe_geo::{Projection, Sphere, Volume};
use farglobe_memory::Claim;
use farglobe_protocol::object::{ArcType, Form, HeightReference, MeshInstance, Position, Shape};

use farglobe_tessellate::{Figure, bend, bent_sphere, pliable, shared, tessellate};
use glam::{DAffine3, DMat3, DVec3};

use super::Gathering;
use crate::objects::placement::rotation;
use crate::objects::staging::{Item, Staging};

/// A figure, and where it is.
#[derive(Clone)]
pub(super) struct Placed {
    pub(super) figure: FigureRef,
    pub(super) world_from_figure: DAffine3,
    pub(super) is_drape: bool,
    /// It lies on the bare ellipsoid.
    pub(super) is_on_surface: bool,
}

/// Tessellates a shape, unless that has been done.
fn figure_of(
    staging: &mut Staging,
    item: &Item,
    shape: &Shape,
    projection: Projection,
    as_drape: bool,
) -> Option<FigureRef> {
    let kept = &item.prepared.on(projection).figures[usize::from(as_drape)];
    if let Some(figure) = kept.get() {
        return Some(figure.clone());
    }
    let made = claimed(staging, item, |claim, most| match projection {
        Projection::Rolled(_) => pliable(shape, projection.body(), as_drape, most, claim),
        _ => tessellate(shape, projection, as_drape, most, claim),
    })?;
    Some(kept.get_or_init(|| made).clone())
}

/// `make` is given a claim, and the most vertices that it may use.
fn claimed(
    staging: &mut Staging,
    item: &Item,
    make: impl FnOnce(&Claim, usize) -> Result<Figure, String>,
) -> Option<FigureRef> {
    let (claim, most) = staging.pass.allowance();
    // As much again is for the GPU's copy.
    let made = make(&claim, most)
        .and_then(|figure| claim.resize(2 * figure.byte_size()).map(|()| figure).map_err(|full| full.to_string()));
    match made {
        Ok(figure) => Some(FigureRef::Own(Arc::new((figure, claim)))),
        Err(cause) => {
            staging.pass.check(&item.member("type", ""), Err(LoadError::claiming(&claim, "the shape", cause)))
        }
    }
}

/// Makes the figure that drawing it would, to find its faults.
pub(in crate::objects) fn check_figure(staging: &mut Staging, item: &Item, shape: &Shape, projection: Projection) {
    match shape.spot.position {
        Some(_) => {
            _ = (shape.form.marker().is_none() && shared(&shape.form, 0.0).is_none())
                .then(|| figure_of(staging, item, shape, staging.scene.body.globe(), false))
        }
        None => _ = figure_of(staging, item, shape, projection, shape.form.is_draped()),
    }
}

fn transform_of(instance: &MeshInstance) -> DAffine3 {
    let vector = |parts: Option<[farglobe_protocol::object::Metres; 3]>| {
        parts.map(|parts| DVec3::from(parts.map(|part| part.0)))
    };
    let scale = DMat3::from_diagonal(vector(instance.scale).unwrap_or(DVec3::ONE));
    let turn = rotation([instance.heading, instance.pitch, instance.roll]);
    DAffine3::from_mat3_translation(turn * scale, vector(instance.offset).unwrap_or_default())
}

pub(super) fn sphere_of(figure: &FigureRef, transform: &DAffine3) -> Sphere {
    let axes = transform.matrix3 * figure.bounds.half_axes;
    let corners = [DVec3::ONE, DVec3::new(-1.0, 1.0, 1.0), DVec3::new(1.0, -1.0, 1.0), DVec3::new(1.0, 1.0, -1.0)];
    let radius = corners.into_iter().map(|corner| (axes * corner).length_squared()).fold(0.0, f64::max).sqrt();
    Sphere { center: transform.transform_point3(figure.bounds.center), radius }
}

/// Round a marker or a solid, in its own axes.
pub(in crate::objects) fn local_sphere(staging: &mut Staging, item: &Item, shape: &Shape) -> Option<Sphere> {
    let figure = match (&shape.form, shared(&shape.form, 0.0)) {
        (form, _) if form.marker().is_some() => return Some(Sphere { center: DVec3::ZERO, radius: 0.0 }),
        (Form::Ellipsoid(_), Some((_, radii))) => {
            return Some(Sphere { center: DVec3::ZERO, radius: radii.max_element() });
        }
        (_, Some((figure, scale))) => return Some(sphere_of(&FigureRef::Shared(figure), &DAffine3::from_scale(scale))),
        (_, None) => figure_of(staging, item, shape, staging.scene.body.globe(), false)?,
    };
    let Form::Mesh(mesh) = &shape.form else { return Some(sphere_of(&figure, &DAffine3::IDENTITY)) };
    let copies = mesh.instances.iter().flatten().map(|instance| sphere_of(&figure, &transform_of(instance)));
    let radius = copies.map(|sphere| sphere.center.length() + sphere.radius).reduce(f64::max);
    Some(radius.map_or(sphere_of(&figure, &DAffine3::IDENTITY), |radius| Sphere { center: DVec3::ZERO, radius }))
}

/// Whether all of it is at height 0.
fn is_at_sea_level(shape: &Shape) -> bool {
    match &shape.form {
        Form::Polyline(line) => {
            line.arc_type != Some(ArcType::Straight) && line.positions.iter().all(|place| place.height == 0.0)
        }
        form => form
            .extent()
            .is_some_and(|extent| extent.extruded_height.is_none() && extent.height.is_some_and(|h| h.0 == 0.0)),
    }
}

impl Gathering<'_> {
    pub(super) fn figure(&mut self, staging: &mut Staging, item: &Item, shape: &Shape) -> Option<()> {
        let placed = match &shape.spot.position {
            Some(position) => self.place_solid(staging, item, shape, position)?,
            None => self.place_on_earth(staging, item, shape)?,
        };
        let mesh = if let Form::Mesh(mesh) = &shape.form { Some(&**mesh) } else { None };
        let Some(instances) = mesh.and_then(|mesh| mesh.instances.as_ref()) else {
            return self.copy(staging, item, shape, placed, None);
        };
        for (instance, index) in instances.iter().zip(0..).filter(|(instance, _)| instance.show != Some(false)) {
            let world_from_figure = placed.world_from_figure * transform_of(instance);
            self.copy(staging, item, shape, Placed { world_from_figure, ..placed.clone() }, Some((instance, index)));
        }
        Some(())
    }

    fn moved(&self, item: &Item, transform: DAffine3) -> DAffine3 {
        item.family
            .moved(self.vantage.view.projection)
            .map_or(transform, |moved| DAffine3::from_mat4(*moved) * transform)
    }

    fn place_solid(
        &mut self,
        staging: &mut Staging,
        item: &Item,
        shape: &Shape,
        position: &Position,
    ) -> Option<Placed> {
        let (view, spot) = (&self.vantage.view, &shape.spot);
        let kept = &item.prepared.on(view.projection).frame;
        let frame = match kept.get() {
            Some(frame) => **frame,
            None => {
                let place = staging.position(spot)?;
                let place = staging.stood(shape, place);
                // As in CesiumJS, the flat map stretches it as it does the ground.
                let level =
                    view.projection.world_from_local(place) * DMat3::from_diagonal(view.projection.stretch(place));
                let axes = level * staging.attitude(spot, &shape.turn, place);
                let frame = DAffine3::from_mat3_translation(axes, view.projection.project(place));
                let stays = matches!(position, Position::Fixed(_))
                    && spot.height_reference == HeightReference::None
                    && !matches!(view.projection, Projection::Rolled(_));
                if stays { **kept.get_or_init(|| Box::new(frame)) } else { frame }
            }
        };
        let mut frame = self.moved(item, frame);
        let figure = match shared(&shape.form, 0.0) {
            None => figure_of(staging, item, shape, staging.scene.body.globe(), false)?,
            Some((coarsest, scale)) => {
                frame.matrix3 *= DMat3::from_diagonal(scale);
                let finer = || {
                    let radius = frame
                        .matrix3
                        .x_axis
                        .length()
                        .max(frame.matrix3.y_axis.length())
                        .max(frame.matrix3.z_axis.length());
                    let nearest = (frame.translation.distance(view.eye) - radius).max(radius * 1e-3);
                    shared(&shape.form, radius / view.pixel_size(nearest))
                };
                let is_round = matches!(shape.form, Form::Ellipsoid(_) | Form::Cylinder(_));
                FigureRef::Shared(is_round.then(finer).flatten().map_or(coarsest, |(figure, _)| figure))
            }
        };
        Some(Placed { figure, world_from_figure: frame, is_drape: false, is_on_surface: false })
    }

    /// On a rolled map it is bent anew for each frame, if it is anywhere near the view.
    fn figure_on_earth(&self, staging: &mut Staging, item: &Item, shape: &Shape, as_drape: bool) -> Option<FigureRef> {
        let projection = self.vantage.view.projection;
        let figure = figure_of(staging, item, shape, projection, as_drape)?;
        let Projection::Rolled(_) = projection else { return Some(figure) };
        let sphere = Volume::Sphere(bent_sphere(&figure, projection));
        let sphere = sphere.transformed(&self.moved(item, DAffine3::IDENTITY).into()).sphere();
        let lift = if staging.heights.are_all_zero() && !as_drape { 0.0 } else { 2.0 * self.vantage.tallest_ground };
        self.may_see(Sphere { radius: sphere.radius + lift, ..sphere }, 1000.0, true).then_some(())?;
        claimed(staging, item, |_, _| Ok(bend(&figure, projection)))
    }

    fn place_on_earth(&mut self, staging: &mut Staging, item: &Item, shape: &Shape) -> Option<Placed> {
        let (view, reference, is_drape) = (&self.vantage.view, shape.spot.height_reference, shape.form.is_draped());
        let mut figure = self.figure_on_earth(staging, item, shape, is_drape)?;
        let mut placement = DAffine3::IDENTITY;
        if reference != HeightReference::None && !is_drape {
            let sphere = sphere_of(&figure, &self.moved(item, DAffine3::from_translation(figure.origin)));
            let anywhere = Sphere { radius: sphere.radius + 2.0 * self.vantage.tallest_ground, ..sphere };
            if !self.may_see(anywhere, 1000.0, true) && !self.vantage.may_be_shaded_by(&Volume::Sphere(anywhere)) {
                self.note_reach(anywhere, 1000.0);
                return None;
            }
            match (on_ground(staging, shape), shape.form.extent()) {
                (Cow::Owned(lifted), _) => {
                    figure = self.figure_on_earth(
                        staging,
                        &Item { prepared: &Default::default(), ..*item },
                        &lifted,
                        false,
                    )?;
                }
                (_, extent) => {
                    let lowest = figure.footprint.iter().map(|&place| staging.ground_under(place)).reduce(f64::min)?;
                    let base =
                        extent.and_then(|extent| extent.height).filter(|_| reference == HeightReference::ClampToGround);
                    let up = view.projection.world_from_local(view.projection.unproject(sphere.center)).z_axis;
                    placement.translation = up * (lowest - base.map_or(0.0, |height| height.0));
                }
            }
        }
        let is_on_surface =
            staging.scene.globe.show && staging.heights.are_all_zero() && !is_drape && is_at_sea_level(shape);
        if is_on_surface && figure.sag > 0.0 && item.family.moved.is_none() {
            // Its flat triangles dip into the globe. Where that could be seen it is draped; elsewhere it is raised.
            let sphere = sphere_of(&figure, &DAffine3::from_translation(figure.origin));
            let nearest = (sphere.center.distance(view.eye) - sphere.radius).max(self.vantage.place.height);
            let is_plain = shape.coat.render_state.is_none() && shape.coat.depth_fail_material.is_none();
            if is_plain && figure.sag > view.pixel_size(nearest) / 2.0 && self.may_see(sphere, 1000.0, false) {
                let figure = self.figure_on_earth(staging, item, shape, true)?;
                let world_from_figure = DAffine3::from_translation(figure.origin);
                return Some(Placed { figure, world_from_figure, is_drape: true, is_on_surface });
            }
            placement.matrix3 *= 1.0 + figure.sag * view.projection.roundness() / view.body().polar_radius();
        }
        let world_from_figure = self.moved(item, placement * DAffine3::from_translation(figure.origin));
        Some(Placed { figure, world_from_figure, is_drape, is_on_surface })
    }
}

/// A line or a wall with each of its positions lifted by the ground under it. Anything else is lifted as a whole.
fn on_ground<'a>(staging: &mut Staging, shape: &'a Shape) -> Cow<'a, Shape> {
    let mut lifted = match shape.form {
        Form::Polyline(_) | Form::Wall(_) | Form::PolylineVolume(_) => shape.clone(),
        _ => return Cow::Borrowed(shape),
    };
    let is_clamped = shape.spot.height_reference == HeightReference::ClampToGround;
    let (positions, mut sides) = match &mut lifted.form {
        Form::Polyline(line) => (&mut line.positions, None),
        Form::PolylineVolume(volume) => (&mut volume.positions, None),
        Form::Wall(wall) => {
            let floor =
                wall.minimum_heights.get_or_insert_with(|| vec![farglobe_protocol::Within(0.0); wall.positions.len()]);
            (&mut wall.positions, Some((floor, &mut wall.maximum_heights)))
        }
        _ => unreachable!("sorted out above"),
    };
    for (i, place) in positions.iter_mut().enumerate() {
        let base = sides.as_ref().map_or(place.height, |(floor, _)| floor[i].0);
        let lift = staging.ground_under(place.on_earth()) - if is_clamped { base } else { 0.0 };
        place.height += lift;
        if let Some((floor, top)) = &mut sides {
            floor[i].0 += lift;
            top.iter_mut().for_each(|top| top[i].0 += lift);
        }
    }
    Cow::Owned(lifted)
}
