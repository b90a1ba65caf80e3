//! The scene's members that concern the frame as a whole.

mod debug;
mod effects;
mod lighting;
mod overlays;
mod panes;

pub use debug::*;
pub use effects::*;
pub use lighting::*;
pub use overlays::*;
pub use panes::*;
