//! Tests of the built binary, as its users reach it. They are one crate, to link once.

mod access;
mod api;
mod camera;
mod client;
mod cluster;
mod command_line;
mod geometry;
mod imagery;
mod limits;
mod operations;
mod packages;
mod pictures;
mod real_data;
mod safety;
mod sessions;
mod sources;
mod stills;
mod stream;
mod support;
mod terrain;
mod tilesets;
mod uploads;
mod video;
mod viewer;
