//! Shapes on the stage, unshaded, so that their colours reach the picture unchanged.

use serde_json::{Value, json};

use super::merged;
use super::stage::{STAGE, Spot, place_near, staged};

/// So many metres above the stage.
pub fn above(spot: Spot, metres: f64) -> [f64; 3] {
    let [longitude, latitude] = place_near(STAGE, spot);
    [longitude, latitude, STAGE[2] + metres]
}

pub fn at(spot: Spot) -> [f64; 3] {
    above(spot, 0.0)
}

/// From the south-western spot to the north-eastern one, in degrees.
pub fn edges(corners: [Spot; 2]) -> Value {
    json!(corners.map(|spot| place_near(STAGE, spot)).concat())
}

/// A level square of 40 m.
pub fn sheet(spot: Spot, height: f64, color: &str) -> Value {
    json!({"type": "plane", "position": above(spot, height), "dimensions": [40, 40], "color": color, "flat": true})
}

/// It is seen from straight above, at a metre a pixel whatever the height.
pub fn from_above(objects: Value) -> Value {
    let camera = json!({"frustum": {"type": "orthographic", "width": 161}});
    merged(staged(&Value::Null), json!({"camera": camera, "objects": objects}))
}

/// `top` with `alpha` over `bottom`.
pub fn over(top: [u8; 4], alpha: f64, bottom: [u8; 4]) -> [u8; 4] {
    std::array::from_fn(|i| (f64::from(top[i]) * alpha + f64::from(bottom[i]) * (1.0 - alpha)).round() as u8)
}

/// An unshaded box that stands on the ellipsoid.
pub fn block(spot: Spot, [east, north, height]: [f64; 3], color: &str) -> Value {
    let position = above(spot, height / 2.0 - STAGE[2]);
    json!({"type": "box", "position": position, "dimensions": [east, north, height], "color": color, "flat": true})
}

pub fn grey(level: u8) -> [u8; 4] {
    [level, level, level, 255]
}
