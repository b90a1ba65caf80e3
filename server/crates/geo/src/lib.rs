//! Geometry of the Earth and other bodies, and of views of them, in f64. Angles are radians and lengths metres.

mod body;
mod bounds;
mod crs;
mod ellipsoid;
mod ephemeris;
mod gcj02;
mod grid;
mod lunar_orbit;
mod motion;
mod projection;
mod rectangle;
mod region;
mod s2;
mod sweep;
mod tiling;
mod view;

pub use body::Body;
pub use bounds::{OrientedBox, Sphere, Volume};
pub use crs::{Crs, MapOrigin};
pub use ellipsoid::{EQUATORIAL_RADIUS, POLAR_RADIUS, Place, Ray};
pub use ephemeris::{Ephemeris, MOON_RADIUS, SUN_RADIUS};
pub use gcj02::gcj02_offset;
pub use grid::{Grid, Matrix};
pub use motion::{EarthTurn, Extrapolation, Interpolation, Leg, Samples, Track};
pub use projection::{MERCATOR_EDGE, Map, Projection, Roll};
pub use rectangle::Rectangle;
pub use region::{Horizon, Region};
pub use s2::S2Cell;
pub use sweep::Sweep;
pub use tiling::{TileId, Tiling};
pub use view::{Frustum, SidePlanes, View, angles_of, rotation_of};
