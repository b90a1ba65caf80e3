//! A scene in, a draw list out: cameras, culling and level of detail. Nothing here waits or does I/O.

mod camera;
mod controls;
mod debug;
mod frame;
mod globe;
mod helpers;
mod lighting;
mod map_layer;
mod morph;
mod objects;
mod overlays;
mod parts;
mod pass;
mod pick;
mod query;
mod route;
mod select;

pub use camera::{camera_of, framing, pose_of};
pub use controls::Pilot;
pub use frame::{Selection, select};
pub use globe::{Ground, ground_under};
pub use lighting::floor_of;
pub use map_layer::MAP_EYE_HEIGHT;
pub use morph::camera_about;
pub use objects::check;
pub use parts::{ground_heights, select_overlays, select_part};
pub use pass::{Aim, Effort, Outcome, Report, status_of};
pub use pick::{describe, hit, needs_id_pass, normal_touched, place_of, point_touched};
pub use query::{Cast, Casting, select_rays, terrain_heights};
pub use route::{Route, Station, ground_below};
