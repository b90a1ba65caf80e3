//! Points, billboards and labels.

use std::sync::Arc;

use farglobe_content::{LoadError, PictureAt};
use farglobe_draw::{Face, Sprite, product};
use farglobe_geo::{Place, Ray, Sphere};
use farglobe_protocol::object::{
    Anchor, Billboard, Form, HeightReference, HorizontalOrigin, HotSpot, Marker, NearFar, Shape, VerticalOrigin,
};
use farglobe_protocol::{Color, Within};
use farglobe_signs::Sign;
use glam::{DVec2, DVec3};

use super::Gathering;
use super::crowd::Candidate;
use crate::objects::staging::{Item, Staging};

/// In CSS pixels: how far out of the picture a marker may stand and still be looked at.
const WIDEST: f64 = 1024.0;
/// Of the different labels and billboards in one view.
const MAX_SIGN_BYTES: usize = 256 << 20;

/// A marker's picture, in the picture's pixels from its anchor.
pub(crate) struct Look {
    pub(super) face: Face,
    pub(super) color: [u8; 4],
    pub(super) corner: DVec2,
    pub(super) size: DVec2,
    pub(super) rotation: f64,
}

/// CesiumJS's curve, which changes most near the camera.
fn by_distance(range: &Option<Box<NearFar>>, distance: f64) -> f64 {
    range.as_deref().map_or(1.0, |&[Within(near), Within(first), Within(far), Within(last)]| {
        let along = ((distance * distance - near * near) / (far * far - near * near)).clamp(0.0, 1.0);
        if along > 0.0 { first + (last - first) * along.powf(0.2) } else { first }
    })
}

fn disc(diameter: f64, rim: ([u8; 4], f64), color: [u8; 4]) -> Look {
    let size = DVec2::splat(diameter + Face::DISC_MARGIN);
    let face = Face::Disc(rim.0, (1.0 - 2.0 * rim.1 / diameter) as f32);
    Look { face, color, corner: -size / 2.0, size, rotation: 0.0 }
}

/// In the pixels of a picture of this size.
fn from_top_left(&HotSpot([x, y]): &HotSpot, size: DVec2) -> DVec2 {
    DVec2::new(x[0] * size.x + x[1], (1.0 - y[0]) * size.y - y[1])
}

/// From a picture's own size to a width and a height. With only one of them, it keeps its shape.
pub(crate) fn stretch_to(sides: [Option<f64>; 2], own: DVec2) -> DVec2 {
    match sides {
        [None, None] => DVec2::ONE,
        [Some(width), None] => DVec2::splat(width / own.x),
        [None, Some(height)] => DVec2::splat(height / own.y),
        [Some(width), Some(height)] => DVec2::new(width, height) / own,
    }
}

/// `scale` takes the sign's CSS pixels to the picture's.
pub(crate) fn signed(sign: Arc<Sign>, anchor: &Anchor, scale: DVec2) -> Look {
    let [left, top, right, bottom] = sign.frame;
    let x = match anchor.horizontal_origin.unwrap_or(HorizontalOrigin::Center) {
        HorizontalOrigin::Left => left,
        HorizontalOrigin::Center => left.midpoint(right),
        HorizontalOrigin::Right => right,
    };
    let y = match anchor.vertical_origin.unwrap_or(VerticalOrigin::Center) {
        VerticalOrigin::Top => top,
        VerticalOrigin::Center => top.midpoint(bottom),
        VerticalOrigin::Baseline => sign.baseline,
        VerticalOrigin::Bottom => bottom,
    };
    let size = DVec2::from(sign.size) * scale;
    Look { face: Face::Sign(sign), color: Color::WHITE.0, corner: -DVec2::new(x, y) * scale, size, rotation: 0.0 }
}

impl Gathering<'_> {
    pub(super) fn marker(&mut self, staging: &mut Staging, item: &Item, shape: &Shape, marker: &Marker) -> Option<()> {
        let (vantage, reference) = (self.vantage, shape.spot.height_reference);
        let view = &vantage.view;
        let in_world = |place: Place| {
            let point = view.projection.project(place);
            item.family.moved(view.projection).map_or(point, |moved| moved.transform_point3(point))
        };
        let place = staging.position(&shape.spot)?;
        let (is_grounded, is_in_metres) =
            (reference != HeightReference::None, matches!(&shape.form, Form::Billboard(b, ..) if b.size_in_meters));
        if is_grounded && !is_in_metres {
            let radius = self.vantage.tallest_ground
                + if reference == HeightReference::ClampToGround { place.height.abs() } else { 0.0 };
            self.may_see(
                Sphere { center: in_world(place), radius },
                WIDEST + f64::from(view.size[0].max(view.size[1])),
                false,
            )
            .then_some(())?;
        }
        let clearance = match reference {
            HeightReference::ClampToGround => 0.0,
            HeightReference::None if !staging.heights.are_all_zero() => f64::MAX,
            _ => place.height,
        };
        let place = staging.grounded(place, reference);
        let anchor = vantage.onto_map_layer(in_world(place));
        let (depth, distance) = (view.depth_of(anchor), vantage.distance_to(anchor));
        let (pixel, ratio) = (view.pixel_size(depth), view.pixel_ratio);
        let offset = marker.pixel_offset.map_or(DVec2::ZERO, |offset| offset.map(|pixels| pixels.0).into());
        let pivot =
            view.pixel_of(anchor) + offset * ratio * by_distance(&marker.pixel_offset_scale_by_distance, distance);
        let beyond = (-pivot).max(pivot - DVec2::from(view.size.map(f64::from))).max_element();
        (depth > 0.0 && (beyond < WIDEST * ratio || is_in_metres) && item.is_near_enough(|| distance)).then_some(())?;

        let scale = marker.scale.map_or(1.0, |scale| scale.0) * by_distance(&marker.scale_by_distance, distance);
        let opacity = by_distance(&marker.translucency_by_distance, distance).min(1.0);
        (scale > 0.0 && opacity > 0.0 && self.sign_bytes <= MAX_SIGN_BYTES).then_some(())?;
        // A size that changes with distance is drawn in a few steps, not anew in every frame.
        let is_steady = marker.scale_by_distance.is_none() && !is_in_metres;
        let sharpness = |scale: f64| {
            vantage.full_pixel_ratio * if is_steady { scale } else { ((2.0 * scale.log2()).ceil() / 2.0).exp2() }
        };
        let look = match &shape.form {
            Form::Point(point, _) => {
                let [size, rim] = [(point.pixel_size, 10.0), (point.outline_width, 0.0)]
                    .map(|(own, usual)| own.map_or(usual, |p| p.0) * scale * ratio);
                let color = point.color.unwrap_or(Color::WHITE).0;
                let rim_color = if rim > 0.0 { point.outline_color.unwrap_or(Color::BLACK).0 } else { color };
                (size + rim > 0.0).then(|| Ok(disc(size + 2.0 * rim, (rim_color, rim), color)))?
            }
            Form::Label(label, anchor, _) => {
                let sign = farglobe_signs::label(
                    label,
                    anchor.horizontal_origin.unwrap_or(HorizontalOrigin::Center),
                    sharpness(scale),
                );
                sign.map(|sign| signed(sign, anchor, DVec2::splat(scale * ratio)))
            }
            Form::Billboard(billboard, anchor, _) => {
                let scale = if is_in_metres { scale / pixel / ratio } else { scale };
                self.billboard(staging, item, billboard, sharpness(scale))?.map(|(sign, stretch)| {
                    let (own, scale) = (DVec2::from(sign.size), stretch * scale * ratio);
                    let look = signed(sign, anchor, scale);
                    Look {
                        color: billboard.color.unwrap_or(Color::WHITE).0,
                        rotation: billboard.rotation.map_or(0.0, |degrees| degrees.0.to_radians()),
                        corner: billboard
                            .hot_spot
                            .as_deref()
                            .map_or(look.corner, |spot| -from_top_left(spot, own) * scale),
                        ..look
                    }
                })
            }
            _ => return None,
        };
        let look = look
            .and_then(|look| self.count_sign(&look).map(|()| look))
            .map_err(|cause| LoadError::content("it cannot be drawn", cause));
        let mut look = look
            .inspect_err(|error| {
                staging
                    .pass
                    .fail(&item.member(if matches!(shape.form, Form::Label(..)) { "text" } else { "type" }, ""), error)
            })
            .ok()?;
        let reach = look.corner.abs().max((look.corner + look.size).abs()).length();
        (beyond < reach).then_some(())?;
        let fade = |alpha: &mut u8| *alpha = (f64::from(*alpha) * opacity).round() as u8;
        fade(&mut look.color[3]);
        if let Face::Disc(rim, _) = &mut look.face {
            fade(&mut rim[3]);
        }
        // The ground would cut into what is near it, so that is drawn nearer than it is. Then the horizon must hide it here.
        let is_in_front = marker.disable_depth_test_distance.is_some_and(|limit| distance < limit.0);
        let overlap = if clearance < -pixel { 0.0 } else { (reach + offset.length() * ratio) * pixel - clearance };
        let crowds = marker.declutter || item.family.cluster.is_some();
        if (is_in_front || overlap > 0.0 || crowds) && self.is_behind_globe(staging, anchor, place) {
            return None;
        }
        // Of markers at one place, the later is on top.
        let under = self.last_marker.filter(|(other, _)| *other == anchor).map_or(depth, |(_, depth)| depth);
        let depth = (depth - (2.0 * overlap).clamp(0.0, depth / 2.0)).min(under);
        (self.first_anchor, self.last_marker) = (self.first_anchor.or(Some(anchor)), Some((anchor, depth)));
        let owner = self.own(|| item.owner());
        let sprite = look.at(anchor + vantage.shift, pivot, if is_in_front { 0.0 } else { depth }, owner);
        staging.pass.may_draw(|| item.member("type", "the markers"), [1, 0]).then_some(())?;
        match crowds {
            true => self.candidates.push(Candidate::new(sprite, item, marker)),
            false => self.list.shapes.sprites.push(sprite),
        }
        Some(())
    }

    fn count_sign(&mut self, look: &Look) -> Result<(), String> {
        if let Face::Sign(sign) = &look.face
            && self.signs.insert(Arc::as_ptr(sign).addr(), sign.clone()).is_none()
        {
            self.sign_bytes += sign.bitmap.pixels.len();
        }
        let refusal = || format!("the view's labels and billboards come to over {} MiB", MAX_SIGN_BYTES >> 20);
        (self.sign_bytes <= MAX_SIGN_BYTES).then_some(()).ok_or_else(refusal)
    }

    /// Its sign, and how `width` and `height` stretch that. `None` until its picture has loaded.
    fn billboard(
        &mut self,
        staging: &mut Staging,
        item: &Item,
        billboard: &Billboard,
        sharpness: f64,
    ) -> Option<Result<(Arc<Sign>, DVec2), String>> {
        let stretch = |own: [f64; 2]| {
            stretch_to([billboard.width, billboard.height].map(|side| side.map(|side| side.0)), own.into())
        };
        let sign = match (&billboard.url, &billboard.pin) {
            (Some(url), _) => {
                let picture = self.load(staging, item, "url", (url, &billboard.headers), PictureAt)?;
                let pixels = DVec2::from(picture.size()) * stretch(picture.size()) * sharpness;
                picture.sign(pixels.round().clamp(DVec2::ONE, DVec2::splat(2048.0)).as_uvec2().into())
            }
            (None, pin) => {
                let side = pin.as_ref()?.size.map_or(48.0, |size| size.0);
                farglobe_signs::pin(pin.as_ref()?, sharpness * stretch([side; 2]).max_element())
            }
        };
        Some(sign.map(|sign| (stretch(sign.size), sign)).map(|(stretch, sign)| (sign, stretch)))
    }

    /// One point of a mesh, in the product of two colours. `anchor` is where it is drawn.
    pub(super) fn dot(&mut self, anchor: DVec3, colors: [[u8; 4]; 2], size: f64, owner: u32) {
        let (view, seen) = (&self.vantage.view, anchor - self.vantage.shift);
        let color = product(colors[0], colors[1]);
        if self.may_see(Sphere { center: seen, radius: 0.0 }, size, false) && view.depth_of(seen) > 0.0 {
            let look = disc(size * view.pixel_ratio, (color, 0.0), color);
            self.list.shapes.sprites.push(look.at(anchor, view.pixel_of(seen), view.depth_of(seen), owner));
        }
    }

    fn is_behind_globe(&self, staging: &Staging, anchor: DVec3, place: Place) -> bool {
        let view = &self.vantage.view;
        let origin = if view.frustum.orthographic { anchor - view.forward() * view.depth_of(anchor) } else { view.eye };
        let floor = place.height.min(self.vantage.place.height).min(0.0) - 1.0;
        let (projection, ray) = (view.projection, Ray { origin, direction: anchor - origin });
        staging.scene.globe.is_solid()
            && !projection.is_flat()
            && projection.descends_to(&ray, floor).is_some_and(|along| along < 1.0 && projection.covers(ray.at(along)))
    }
}

impl Look {
    pub(crate) fn at(self, anchor: DVec3, pivot: DVec2, depth: f64, owner: u32) -> Sprite {
        let Self { face, color, mut corner, size, rotation } = self;
        // Texels that fall on pixels stay sharp.
        if rotation == 0.0 && matches!(face, Face::Sign(_)) {
            corner = (pivot + corner).round() - pivot;
        }
        Sprite { anchor, pivot, corner, size, rotation, depth, color, face, owner }
    }
}
