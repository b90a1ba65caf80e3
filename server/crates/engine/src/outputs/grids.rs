//! Numbers for each pixel, and the legend of the ids among them.

use std::collections::BTreeMap;
use std::sync::Arc;

use farglobe_draw::{DrawList, Patch, Surface};
use farglobe_encode::Grid;
use farglobe_protocol::{NormalAxes, Output, Problem};
use farglobe_render::Touched;
use farglobe_world::{Selection, describe, normal_touched, place_of, point_touched};
use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

const MAX_FEATURES: usize = 200_000;
const GLOBE: u32 = 1;

pub(super) struct Grids {
    grids: Vec<(Output, Grid)>,
    axes: NormalAxes,
    legend: Option<Legend>,
}

#[derive(Default)]
struct Legend {
    /// By their order in the scene, so that one object has one number in every view of it.
    numbers: FxHashMap<Arc<str>, u32>,
    objects: BTreeMap<u32, Value>,
    /// Otherwise no feature is listed.
    has_features: bool,
    features: Vec<Value>,
    /// By object, `feature` and `featureId`.
    named: FxHashMap<(u32, Option<String>, Option<u32>), u32>,
    known: FxHashMap<(usize, [usize; 3]), [u32; 2]>,
}

impl Legend {
    /// Its object's number and its feature's.
    fn ids(&mut self, pane: usize, list: &DrawList, surface: Surface) -> Result<[u32; 2], Problem> {
        let key = (pane, surface.identity());
        if let Some(ids) = self.known.get(&key) {
            return Ok(*ids);
        }
        let name = list.owner_of(surface).map(|owner| &owner.object);
        let object = name.map_or(GLOBE, |name| self.numbers[name]);
        self.objects.entry(object).or_insert_with(|| json!(name));
        let hit = self
            .has_features
            .then(|| describe(list, surface, false))
            .filter(|hit| hit.feature.is_some() || hit.feature_id.is_some());
        let feature = hit.map_or(0, |hit| {
            *self.named.entry((object, hit.feature.clone(), hit.feature_id)).or_insert_with(|| {
                let mut entry = json!(hit);
                entry.as_object_mut().map(|members| members.shift_remove("position"));
                self.features.push(entry);
                self.features.len() as u32
            })
        });
        if self.features.len() > MAX_FEATURES {
            return Err(Problem::invalid(
                "outputs",
                format!("the picture shows over {MAX_FEATURES} features, too many for a legend"),
            ));
        }
        Ok(*self.known.entry(key).or_insert([object, feature]))
    }
}

/// The pixels of a patch at which something shows, each with its point.
struct Points {
    rows: Vec<Vec<([u32; 2], DVec3)>>,
    patch: Patch,
    /// Of its pane in the frame, and that frame's width.
    corner: [u32; 2],
    width: usize,
}

impl Points {
    fn index_of(&self, [x, y]: [u32; 2]) -> usize {
        (self.corner[1] + y) as usize * self.width + (self.corner[0] + x) as usize
    }

    fn write<T: Send>(&self, grid: &mut [T], value: impl Fn([u32; 2], DVec3) -> T + Sync) {
        let top = (self.corner[1] + self.patch.corner[1]) as usize;
        grid[top * self.width..].par_chunks_mut(self.width).zip(&self.rows).for_each(|(line, row)| {
            row.iter().for_each(|&(pixel, point)| line[(self.corner[0] + pixel[0]) as usize] = value(pixel, point));
        });
    }
}

impl Grids {
    pub(super) fn new(wanted: &[Output], axes: NormalAxes, selection: &Selection) -> Self {
        let count = (selection.frame.size[0] * selection.frame.size[1]) as usize;
        let blank = |&output: &Output| match output {
            Output::Depth => (output, Grid::Floats(vec![f32::NAN; count])),
            Output::Normals => (output, Grid::Vectors(vec![[f32::NAN; 3]; count])),
            Output::Position | Output::Ecef => (output, Grid::Places(vec![[f64::NAN; 3]; count])),
            _ => (output, Grid::Ids(vec![0; count])),
        };
        let has_ids =
            wanted.iter().any(|output| matches!(output, Output::ObjectIds | Output::FeatureIds | Output::Legend));
        let legend = has_ids.then(|| Legend {
            numbers: selection.scenes[0].objects.iter().map(|entry| entry.id.clone()).zip(GLOBE + 1..).collect(),
            has_features: wanted.contains(&Output::FeatureIds) || !wanted.contains(&Output::ObjectIds),
            ..Legend::default()
        });
        Self { grids: wanted.iter().filter(|output| output.is_grid()).map(blank).collect(), axes, legend }
    }

    /// `touched` is of that one patch, unless geometry alone can answer.
    pub(super) fn fill(
        &mut self,
        selection: &Selection,
        patch: Patch,
        touched: Option<&Touched>,
    ) -> Result<(), Problem> {
        let (frame, scene) = (&selection.frame, &selection.scenes[patch.pane]);
        let farglobe_draw::Pane { corner, list } = &frame.panes[patch.pane];
        let touch_at = |pixel| touched.and_then(|touched| touched.at(pixel));
        let [columns, rows] = [0, 1].map(|axis| patch.corner[axis]..patch.corner[axis] + patch.size[axis]);
        let point_at = |pixel: [u32; 2]| {
            let on_top = frame.locate([0, 1].map(|axis| corner[axis] + pixel[axis]));
            on_top.filter(|(pane, _)| *pane == patch.pane)?;
            Some((pixel, point_touched(scene, list, pixel, touch_at(pixel))?))
        };
        let rows = rows.into_par_iter().map(|y| {
            let mut row = Vec::with_capacity(columns.len());
            row.extend(columns.clone().filter_map(|x| point_at([x, y])));
            row
        });
        let points = Points { rows: rows.collect(), patch, corner: *corner, width: frame.size[0] as usize };

        let (axes, place) = (self.axes, |point| place_of(&list.view, point));
        let normal = |pixel, point| {
            let Some(normal) = normal_touched(scene, list, point, touch_at(pixel)) else { return DVec3::NAN };
            let local = || list.view.projection.axes_at(point).transpose() * normal;
            match axes {
                NormalAxes::Local => local(),
                NormalAxes::Ecef => place(point).ecef_from_local() * local(),
                NormalAxes::Camera => list.view.orientation.transpose() * normal,
            }
        };
        let mut id_grids = Vec::new();
        for (output, grid) in &mut self.grids {
            match grid {
                Grid::Floats(depths) => points.write(depths, |_, point| list.view.depth_of(point) as f32),
                Grid::Vectors(normals) => points.write(normals, |pixel, point| normal(pixel, point).as_vec3().into()),
                Grid::Places(places) if *output == Output::Ecef => {
                    points.write(places, |_, point| scene.body.point_at(place(point)).into())
                }
                Grid::Places(places) => points.write(places, |_, point| place(point).to_degrees()),
                Grid::Ids(numbers) => id_grids.push((usize::from(*output == Output::FeatureIds), numbers)),
            }
        }
        // Features are numbered as they are met, so this goes in order.
        let Some(legend) = &mut self.legend else { return Ok(()) };
        let (mut last, mut ids) = (None, [0; 2]);
        for &(pixel, _) in points.rows.iter().flatten() {
            if last.replace(touched.map_or(0, |touched| touched.mark(pixel))) != last {
                ids = legend.ids(patch.pane, list, touch_at(pixel).map_or(Surface::Globe, |touch| touch.surface))?;
            }
            id_grids.iter_mut().for_each(|(which, numbers)| numbers[points.index_of(pixel)] = ids[*which]);
        }
        Ok(())
    }

    pub(super) fn finish(self) -> (Vec<(Output, Grid)>, Value) {
        let Legend { objects, features, .. } = self.legend.unwrap_or_default();
        (self.grids, json!({"objects": objects, "features": BTreeMap::from_iter((1..).zip(features))}))
    }
}
