//! From a figure in its place to the draws of its sections and its outline.

use farglobe_draw::{Finish, Owner, Role, ShapeDraw, product};
use farglobe_geo::{Sphere, Volume};
use farglobe_protocol::object::{ClassificationType, Form, Material, Mesh, MeshInstance, Shape};
use farglobe_protocol::{Color, Mode};
use farglobe_tessellate::Figure;
use glam::{DAffine3, DVec3};

use super::Gathering;
use super::figures::{Placed, sphere_of};
use crate::map_layer::squash;
use crate::objects::staging::{Item, Staging};

/// Towards a view's limit, a large figure counts as several.
const CORNERS_OF_A_PRIMITIVE: usize = 300;
/// The spacing of f32 at the ground's distance from the 2D map's eye.
const MAP_DEPTH_STEP: f64 = 1.0 / 128.0;

impl Placed {
    /// Squashes it into the 2D map's layer, and makes tops of one height round to one depth, whatever their origins.
    fn fit_under_map_eye(&mut self, bounds: &mut Sphere) {
        let half_axes = self.world_from_figure.matrix3 * self.figure.bounds.half_axes;
        let [bottom, top] = [-1.0, 1.0].map(|way| bounds.center.z + way * half_axes.row(2).abs().element_sum());
        if let Some(squash) = squash([bottom, top]) {
            self.world_from_figure = DAffine3::from_scale(DVec3::new(1.0, 1.0, squash)) * self.world_from_figure;
            bounds.center.z *= squash;
        } else {
            self.world_from_figure.translation.z += (top / MAP_DEPTH_STEP).round() * MAP_DEPTH_STEP - top;
        }
    }
}

impl Gathering<'_> {
    pub(super) fn copy(
        &mut self,
        staging: &mut Staging,
        item: &Item,
        shape: &Shape,
        mut placed: Placed,
        instance: Option<(&MeshInstance, u32)>,
    ) -> Option<()> {
        let (Shape { form, coat, faces, .. }, vantage) = (shape, self.vantage);
        let mut bounds = sphere_of(&placed.figure, &placed.world_from_figure);
        let is_near_enough = item.is_near_enough(|| vantage.distance_to(bounds.center));
        if vantage.mode == Mode::Map {
            placed.fit_under_map_eye(&mut bounds);
        }
        let (mesh, width): (Option<&Mesh>, _) = match form {
            Form::Mesh(mesh) => (Some(mesh), mesh.width),
            Form::Polyline(line) => (None, line.width),
            _ => (None, None),
        };
        let [width, outline_width] = [width, faces.outline_width].map(|width| width.map_or(1.0, |pixels| pixels.0));
        self.note_reach(bounds, 2.0 * width.max(outline_width));
        is_near_enough.then_some(())?;
        let reach = bounds.radius + if placed.is_drape { self.vantage.tallest_ground } else { 0.0 };
        let shows_through = coat.depth_fail_material.is_some() || coat.render_state.is_some();
        let (shadows, is_solid) = (item.shadows(), !placed.is_drape && coat.classification_type.is_none());
        let casts = shadows.casts() && is_solid && !placed.is_on_surface;
        let is_seen = self.may_see(Sphere { radius: reach, ..bounds }, 2.0 * width.max(outline_width), shows_through);
        (is_seen || casts && vantage.may_be_shaded_by(&Volume::Sphere(bounds))).then_some(())?;
        let receives = shadows.receives() && self.list.shadows.is_some();

        let Figure { sections, dots, indices, lines, outline, .. } = &*placed.figure;
        let corners = indices.len() + 6 * (lines.points.len() + outline.points.len());
        let count = sections.len().max(1) + dots.len() + corners / CORNERS_OF_A_PRIMITIVE;
        staging.pass.may_draw(|| item.member("type", "the shapes"), [count, 0]).then_some(())?;

        let role = match coat.classification_type {
            target if target.is_some() || placed.is_drape => Role::Classifying {
                target: target.unwrap_or(if placed.is_on_surface {
                    ClassificationType::Terrain
                } else {
                    ClassificationType::Both
                }),
                z_index: coat.z_index.map_or(0, |index| index.0 as i32),
                is_drape: placed.is_drape,
            },
            _ => coat.render_state.as_deref().map_or(Role::Plain, |state| Role::Custom(*state)),
        };
        let owner = self.own(|| match instance {
            Some((own, index)) => Owner {
                instance: Some(index),
                properties: own.properties.clone().or(item.owner().properties),
                ..item.owner()
            },
            None => item.owner(),
        });
        let Placed { figure, mut world_from_figure, is_drape, is_on_surface } = placed;
        (world_from_figure.translation, bounds.center) =
            (world_from_figure.translation + vantage.shift, bounds.center + vantage.shift);
        let tint = instance.and_then(|(own, _)| own.color).unwrap_or(Color::WHITE);
        let is_clear =
            mesh.is_some_and(|mesh| mesh.colors.as_ref().is_some_and(|all| all.len() != mesh.vertices.len()));
        // A drape is not shaded, so one that stands in for a level surface takes that surface's shade.
        let shade = if is_drape && is_on_surface && !faces.flat && form.extent().is_some() {
            vantage.shade_of_level_ground(bounds.center - vantage.shift)
        } else {
            1.0
        };
        let is_closed = figure.is_closed;
        let draw = |section: Option<u32>, (finish, color): (Finish, Color), role, width: f64, is_line: bool| {
            let mut color = product(color.0, tint.0);
            if shade != 1.0 && !is_line {
                color[..3].iter_mut().for_each(|channel| *channel = (f64::from(*channel) * shade) as u8);
            }
            // In 2D the ground is lowered out of the way, and lines alone need lifting, over the areas.
            let pull = if is_on_surface && (is_line || vantage.mode != Mode::Map) {
                1.0 + if is_line { 3.0 * width } else { 0.0 }
            } else {
                0.0
            } + if section.is_none() { 2.0 } else { 0.0 };
            let is_translucent = finish.is_translucent || color[3] < u8::MAX || is_clear;
            let (is_lit, is_closed) = (!faces.flat && !is_line, is_closed && !is_line);
            let finish = Finish {
                is_lit,
                receives,
                is_closed,
                is_translucent,
                is_on_surface,
                pull: (pull * vantage.view.pixel_ratio).ceil() as i16,
                role,
                ..finish
            };
            let (figure, width, is_instance) = (figure.clone(), width as f32, instance.is_some());
            ShapeDraw {
                figure,
                section,
                world_from_figure,
                bounds,
                color,
                width,
                heights: [0.0; 2],
                is_instance,
                casts: casts && !is_line && color[3] > 0,
                finish,
                owner,
            }
        };
        for (section, index) in figure.sections.iter().zip(0..).filter(|_| faces.fill != Some(false)) {
            let group = mesh.zip(section.group).map(|(mesh, group)| &mesh.groups[group]);
            let (material, color) = match group {
                Some(group) if group.material.is_some() || group.color.is_some() => (&group.material, group.color),
                _ => (&coat.material, coat.color),
            };
            let (color, is_line) = (color.unwrap_or(Color::WHITE), section.indices.is_empty());
            let hidden = coat.depth_fail_material.as_deref().map(|material| (Some(material), Role::DepthFail));
            for (material, role) in [(material.as_deref(), role)].into_iter().chain(hidden) {
                let finish = material
                    .map_or(Some((Finish::default(), color)), |m: &Material| self.finish_of(staging, item, m, width))?;
                self.list.shapes.draws.push(draw(Some(index), finish, role, width, is_line));
            }
            let dots = &figure.dots[section.dots.start as usize..section.dots.end as usize];
            let tinted = draw(None, (Finish::default(), color), role, width, true).color;
            dots.iter().for_each(|&(point, own)| {
                self.dot(world_from_figure.transform_point3(point), [own, tinted], width, owner)
            });
        }
        if faces.outline {
            let role = if matches!(role, Role::Classifying { is_drape: false, .. }) { Role::Plain } else { role };
            let finish = (Finish::default(), faces.outline_color.unwrap_or(Color::BLACK));
            self.list.shapes.draws.push(draw(None, finish, role, outline_width, true));
        }
        Some(())
    }
}
