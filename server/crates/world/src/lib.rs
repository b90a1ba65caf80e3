//! A scene in, a draw list out: cameras, culling and level of detail. Nothing here waits or does I/O.

mod camera;
mod controls;
mod globe;
mod morph;
mod objects;
mod pass;
mod pick;
mod select;

pub use camera::{camera_of, framing, pose_of};
pub use controls::Pilot;
pub use globe::{Ground, ground_under};
pub use morph::camera_about;
pub use objects::check_inline_data;
pub use pass::{Aim, Effort, Report};
pub use pick::{hit, needs_id_pass, point_touched};
pub use select::{Selection, select};
