//! The JSON that describes a frame's cameras, and what drawing it took.

use farglobe_draw::{DrawList, Frame, Pane};
use farglobe_geo::Frustum;
use farglobe_render::PassTally;
use farglobe_world::{Selection, pose_of};
use glam::{DMat4, DVec2, DVec4};
use serde_json::{Value, json};

use crate::{Progress, Stages};

/// Of the projection matrix, which has to have them. In perspective its far plane is at infinity.
const NEAR: f64 = 0.05;
const ORTHOGRAPHIC_FAR: f64 = 1e8;

/// As OpenGL has it.
fn projection(Frustum { orthographic, min, max }: Frustum) -> DMat4 {
    let (scale, shift) = (2.0 / (max - min), (max + min) / (max - min));
    let (z, w) = match orthographic {
        true => (DVec4::Z * -2.0 / ORTHOGRAPHIC_FAR, DVec4::new(-shift.x, -shift.y, -1.0, 1.0)),
        false => (DVec4::new(shift.x, shift.y, -1.0, -1.0), DVec4::Z * -2.0 * NEAR),
    };
    DMat4::from_cols(DVec4::X * scale.x, DVec4::Y * scale.y, z, w)
}

pub(super) fn cameras(selection: &Selection) -> Value {
    let camera =
        |(Pane { corner, list: DrawList { view, .. } }, scene): (&Pane, &std::sync::Arc<farglobe_protocol::Scene>)| {
            let (Frustum { orthographic, min, max }, pose) =
                (view.frustum, DMat4::from_mat3_translation(view.orientation, view.eye));
            let focal = DVec2::from(view.size.map(f64::from)) / (max - min);
            let mut camera = json!(pose_of(scene.mode, view));
            camera["viewport"] = json!([*corner, view.size].concat());
            for (name, matrix) in [
                ("worldFromCamera", pose),
                ("cameraFromWorld", pose.inverse()),
                ("projection", projection(view.frustum)),
            ] {
                camera[name] = json!(matrix.to_cols_array());
            }
            camera["intrinsics"] = json!((!orthographic).then(
                || json!({"fx": focal.x, "fy": focal.y, "cx": -min.x * focal.x - 0.5, "cy": max.y * focal.y - 0.5})
            ));
            camera
        };
    json!({"cameras": Value::from_iter(selection.frame.panes.iter().zip(&selection.scenes).map(camera))})
}

pub(crate) fn frame(frame: &Frame, passes: &[PassTally], progress: Progress, stages: Stages) -> Value {
    let count = |of: fn(&DrawList) -> usize| frame.panes.iter().map(|pane| of(&pane.list)).sum::<usize>();
    let times = [("load", stages.load), ("queue", stages.queue), ("draw", stages.draw), ("encode", stages.encode)];
    json!({
        "passes": Value::from_iter(passes.iter().map(|pass| json!({"name": pass.name, "draws": pass.draws, "triangles": pass.triangles}))),
        "draws": passes.iter().map(|pass| pass.draws).sum::<usize>(),
        "triangles": passes.iter().map(|pass| pass.triangles).sum::<u64>(),
        "globeTiles": count(|list| list.globe.tiles.len()),
        "tileContents": count(|list| list.meshes.iter().filter(|mesh| mesh.look.is_tileset).count()),
        "models": count(|list| list.meshes.iter().filter(|mesh| !mesh.look.is_tileset).count()),
        "shapes": count(|list| list.shapes.draws.len()),
        "markers": count(|list| list.shapes.sprites.len()),
        "loaded": progress.loaded,
        "milliseconds": Value::from_iter(times.map(|(name, took)| (name, (took.as_secs_f64() * 1e4).round() / 10.0))),
    })
}
