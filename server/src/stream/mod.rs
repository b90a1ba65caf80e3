//! Live views of a session.
//!
//! A [`feed`] draws the session at one size for all who watch at that size. Each [`viewer`] takes the newest frame
//! when its [`link`] has room, and shares its [`coding`] with the others where it can. A [`socket`] or [`mjpeg`]
//! carries the result, and [`steering`] turns a socket's input into changes to the session.

mod coding;
mod events;
mod feed;
mod governor;
mod link;
pub mod mjpeg;
mod morphing;
mod pacing;
pub mod socket;
mod steering;
mod tuning;
mod viewer;

pub use feed::Feeds;
pub use viewer::Viewer;
