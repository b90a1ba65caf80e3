//! Clipping, laid out as `shaders/common/clipping.wgsl` reads it.

use farglobe_draw::{Clipping, Cutout, MeshDraw};
use glam::{DAffine3, DMat4, DVec4, Vec4};
use rustc_hash::FxHashMap;

use super::fractions;
use crate::plan::Plan;
use crate::shaders::Features;

/// For each clipping: where its polygons are, and its last record, which on the globe serves every draw.
#[derive(Default)]
pub(super) struct Clippings(FxHashMap<*const Clipping, (f64, DAffine3, f64)>);

impl Clippings {
    /// Gives where the draw's clipping is among the numbers.
    pub(super) fn add(&mut self, draw: &MeshDraw, plan: &mut Plan) -> (f64, Features) {
        let placed = |clipping| self.add_placed(clipping, draw.ecef_from_world, plan);
        draw.look.clipping.as_ref().map_or((0.0, Features::NONE), placed)
    }

    /// The shader's points are from the eye, in a world that `ecef_from_world` places.
    pub(super) fn add_placed(
        &mut self,
        clipping: &Clipping,
        ecef_from_world: DAffine3,
        plan: &mut Plan,
    ) -> (f64, Features) {
        let Clipping { planes, is_union, edge: (color, width), cutout } = clipping;
        let add_polygons = || (cutout.as_ref().map_or(0.0, |cutout| polygons(cutout, plan)), DAffine3::ZERO, 0.0);
        let (table, made_for, record) = self.0.entry(clipping).or_insert_with(add_polygons);
        if std::mem::replace(made_for, ecef_from_world) != ecef_from_world {
            let carry = (DMat4::from(ecef_from_world) * DMat4::from_translation(plan.view.eye)).transpose();
            let rows = cutout.as_ref().map_or([DVec4::ZERO; 3], |cutout| cutout.rows);
            let header = DVec4::new(planes.len() as f64, f64::from(*is_union), width * plan.view.pixel_ratio, *table);
            *record = plan.add_numbers(
                [header, fractions(*color)].into_iter().chain(rows.iter().chain(planes).map(|&row| carry * row)),
            );
        }
        (*record, Features::CLIPPED | Features::CUTOUT.when(cutout.is_some()) | Features::EDGED.when(*width > 0.0))
    }
}

fn polygons(Cutout { strips, is_inverse, .. }: &Cutout, plan: &mut Plan) -> f64 {
    let table = plan.add_numbers([DVec4::new(strips.len() as f64, f64::from(*is_inverse), 0.0, 0.0)]);
    let mut end = table + 1.0 + strips.len() as f64;
    plan.add_numbers(strips.iter().map(|edges| {
        end += edges.len() as f64;
        DVec4::new(end - edges.len() as f64, end, 0.0, 0.0)
    }));
    plan.numbers.extend(strips.iter().flatten().map(|&edge| Vec4::from(edge)));
    table
}
