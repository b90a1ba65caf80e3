//! The lines and labels of debug views.

use std::f64::consts::PI;
use std::sync::Arc;

use farglobe_draw::{DrawList, FigureRef, Finish, GlobeDraw, Owner, ShapeDraw};
use farglobe_geo::{OrientedBox, View, Volume};
use farglobe_protocol::frame::DebugViews;
use farglobe_protocol::object::{Anchor, Cuboid, Ellipsoid, Font, Form, HorizontalOrigin, Label};
use farglobe_protocol::{Color, Within};
use glam::{DAffine3, DMat3, DVec2, DVec3};

use crate::objects::signed;
use crate::pass::Pass;

const RED: [u8; 4] = [255, 0, 0, 255];
const WHITE: [u8; 4] = [255; 4];
const YELLOW: [u8; 4] = [255, 255, 0, 255];
const CYAN: [u8; 4] = [0, 255, 255, 255];
/// Of each kind.
const MAX_MARKS: usize = 5000;

/// `outlined` is the view whose frustum is to be drawn.
pub(crate) fn mark(debug: &DebugViews, outlined: Option<View>, sharpness: f64, pass: &mut Pass, list: &mut DrawList) {
    let (tiles, view) = (std::mem::take(&mut pass.marks), list.view);
    if !debug.bounding_volumes && !debug.tile_coordinates && outlined.is_none() {
        return;
    }
    let owner = list.shapes.owners.len() as u32;
    list.shapes.owners.push(Owner { object: "".into(), entity: None, instance: None, properties: None });
    let globe = Vec::from_iter(list.globe.tiles.iter().map(|tile| (Volume::Box(tile.bounds), name_of(tile))));
    let mut volumes = Vec::new();
    if debug.bounding_volumes {
        let models = list.meshes.iter().filter(|mesh| !mesh.look.is_tileset).flat_map(|mesh| {
            mesh.copies()
                .map(|(world_from_model, _)| Volume::Sphere(mesh.model.sphere).transformed(&world_from_model.into()))
        });
        let objects = models.chain(list.shapes.draws.iter().map(|draw| Volume::Sphere(draw.bounds)));
        let objects = objects.chain(list.voxels.iter().map(|draw| Volume::Box(draw.bounds)));
        volumes.extend(objects.take(MAX_MARKS).map(|volume| (volume, YELLOW)));
        volumes.extend(globe.iter().take(MAX_MARKS).map(|(volume, _)| (*volume, RED)));
        volumes.extend(tiles.iter().take(MAX_MARKS).map(|(volume, _)| (*volume, WHITE)));
    }
    volumes.extend(outlined.iter().flat_map(edges_of).map(|edge| (edge, CYAN)));
    list.shapes.draws.extend(volumes.into_iter().filter_map(|(volume, color)| outline(volume, color, owner)));
    for (volume, name) in globe.into_iter().chain(tiles).take(if debug.tile_coordinates { MAX_MARKS } else { 0 }) {
        let (font, anchor) = (Some(Font { size: 12.0, ..Font::default() }), volume.center());
        let text = name.split('?').next().unwrap_or_default().chars().take(60).collect::<String>().into();
        let label =
            Label { text, font, outline_width: Some(Within(1.5)), color: Some(Color::WHITE), ..Label::default() };
        if let (true, Ok(sign)) =
            (view.depth_of(anchor) > 0.0, farglobe_signs::label(&label, HorizontalOrigin::Center, sharpness))
        {
            let look = signed(sign, &Anchor::default(), DVec2::splat(view.pixel_ratio));
            list.shapes.sprites.push(look.at(anchor, view.pixel_of(anchor), 0.0, owner));
        }
    }
}

/// Its level, and its column and row from the north-west.
fn name_of(GlobeDraw { area, .. }: &GlobeDraw) -> Arc<str> {
    let [level, x, y] =
        [(PI / area.width()).log2(), (area.west + PI) / area.width(), (PI / 2.0 - area.north) / area.width()]
            .map(|number| number.round() as u32);
    format!("{level}/{x}/{y}").into()
}

fn outline(volume: Volume, color: [u8; 4], owner: u32) -> Option<ShapeDraw> {
    let (form, axes) = match volume {
        Volume::Box(own) => (Form::Box(Cuboid { dimensions: [Within(2.0); 3] }), own.half_axes),
        Volume::Sphere(own) => (Form::Ellipsoid(Ellipsoid { radii: [Within(1.0); 3] }), DMat3::IDENTITY * own.radius),
    };
    let (figure, scale) = farglobe_tessellate::shared(&form, 30.0)?;
    let radius = (0..3).map(|i| axes.col(i).length()).sum();
    Some(ShapeDraw {
        figure: FigureRef::Shared(figure),
        section: None,
        world_from_figure: DAffine3::from_mat3_translation(axes * DMat3::from_diagonal(scale), volume.center()),
        bounds: farglobe_geo::Sphere { center: volume.center(), radius },
        color,
        width: 1.0,
        heights: [0.0; 2],
        is_instance: false,
        casts: false,
        finish: Finish { pull: 2, ..Finish::default() },
        owner,
    })
}

/// Each as a box of no width. A frustum has no far plane, so it is drawn as deep as its middle is from the ellipsoid.
fn edges_of(view: &View) -> impl Iterator<Item = Volume> {
    let depth =
        crate::camera::focus_of(view).map_or(10.0 * view.place().height.abs().max(10.0), |focus| view.depth_of(focus));
    let corners = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y]
        .map(|corner| view.ray(corner * DVec2::from(view.size.map(f64::from))));
    (0..4).flat_map(move |i| {
        let [own, next] = [corners[i], corners[(i + 1) % 4]];
        [[own.origin, own.at(depth)], [own.origin, next.origin], [own.at(depth), next.at(depth)]].map(|[from, to]| {
            Volume::Box(OrientedBox {
                center: from.midpoint(to),
                half_axes: DMat3::from_cols((to - from) / 2.0, DVec3::ZERO, DVec3::ZERO),
            })
        })
    })
}
