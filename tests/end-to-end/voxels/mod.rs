//! Voxels.

mod grids;
mod look;
mod sets;

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DMat4, DVec2, DVec3};
use serde_json::{Value, json};

use crate::support::service::{MIDDLE, SIZE, Service, position};
use crate::support::shapes::{edges, from_above, over, sheet};
use crate::support::stage::*;
use crate::support::subtrees::Tree;
use crate::support::voxels::*;
use crate::support::*;

const YELLOW: [u8; 4] = [255, 255, 0, 255];
const QUARTERS: [Spot; 4] = [[-20, -10], [20, -10], [-20, 10], [20, 10]];

/// Solid and unshaded: 0 is red, 1 green, 2 blue and 3 yellow.
fn solid(object: Value) -> Value {
    let ramp = json!([[0, "red"], [1, "lime"], [2, "blue"], [3, "yellow"]]);
    merged(json!({"type": "voxels", "ramp": ramp, "flat": true}), object)
}

/// 80 by 40 m, and 8 m thick about the stage.
fn slab(members: Value) -> Value {
    solid(merged(json!({"position": STAGE, "dimensions": [80, 40, 8]}), members))
}

fn alone(object: &Value) -> Value {
    from_above(json!({"it": object}))
}

fn cuboid() -> Value {
    json!({"box": [0, 0, 0, 40, 0, 0, 0, 20, 0, 0, 0, 4]})
}

fn numbered(count: u32) -> Vec<f32> {
    (0..count).map(|i| i as f32).collect()
}

async fn values_at(service: &Service, scene: Value, name: &str, spots: &[Spot]) -> Value {
    service.hits(scene, spots).await.iter().map(|hit| hit["properties"][name].as_f64().map(|n| n as i32)).collect()
}

/// That each pick is on a face of the cell that it names, and that most pixels have one.
async fn assert_on_faces(service: &Service, scene: Value, cells_of: impl Fn([f64; 3], DVec3) -> DVec3) {
    let pixels = Vec::from_iter((0..16 * 12).map(|i| [i % 16 * 10 + 5, i / 16 * 10 + 5]));
    let hits = service.pick(scene, &pixels).await;
    let hits = Vec::from_iter(hits.iter().filter(|hit| hit["object"] == "it"));
    assert!(hits.len() > 30, "{}", hits.len());
    for hit in hits {
        let cell = DVec3::from(serde_json::from_value::<[f64; 3]>(hit["voxel"]["cell"].clone()).unwrap());
        let found = cells_of(position(hit), cell);
        assert!(((found - 0.5 - cell).abs().max_element() - 0.5).abs() < 0.005, "{hit}: {found}");
    }
}
