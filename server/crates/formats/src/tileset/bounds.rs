//! Bounding volumes, and their parts in an implicit tileset.

use farglobe_geo::{Body, OrientedBox, Rectangle, S2Cell, Sphere, Volume};
use glam::{DMat3, DMat4, DVec3};
use serde::Deserialize;
use serde_json::Value;

use crate::{Cell, Entity, FormatError, Result, ensure, invalid, unsupported};

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "BoundsJson")]
pub enum Bounds {
    /// In the tile's own coordinates.
    Local(Volume),
    /// On the ground, whatever the tile's transform.
    Ground(Box<Ground>),
}

#[derive(Debug, Clone)]
pub struct Ground {
    area: Area,
    pub heights: [f64; 2],
    on_earth: OrientedBox,
}

#[derive(Debug, Clone, Copy)]
enum Area {
    Region(Rectangle),
    S2(S2Cell),
}

impl Area {
    fn bounds(self, body: Body, heights: [f64; 2]) -> OrientedBox {
        match self {
            Self::Region(rectangle) => OrientedBox::around(body, &rectangle, heights),
            Self::S2(cell) => cell.bounds(body, heights),
        }
    }
}

impl Bounds {
    fn ground(area: Area, heights: [f64; 2]) -> Self {
        Self::Ground(Box::new(Ground { area, heights, on_earth: area.bounds(Body::Earth, heights) }))
    }

    /// `placement` moves the whole tileset, and is a part of `ecef_from_tile`.
    pub fn in_ecef(&self, body: Body, placement: &DMat4, ecef_from_tile: &DMat4) -> Volume {
        match self {
            Self::Local(volume) => volume.transformed(ecef_from_tile),
            Self::Ground(ground) if body == Body::Earth => Volume::Box(ground.on_earth.transformed(placement)),
            Self::Ground(ground) => Volume::Box(ground.area.bounds(body, ground.heights).transformed(placement)),
        }
    }

    /// The part at `index` when it is halved so many times along each axis. A sphere has no parts.
    pub(super) fn part(&self, halvings: [u32; 3], index: [u64; 3]) -> Self {
        let size = DVec3::from(halvings.map(|times| 0.5f64.powi(times as i32)));
        let low = DVec3::from(index.map(|index| index as f64)) * size;
        match self {
            Self::Local(Volume::Box(whole)) => {
                let part = OrientedBox::from_corners(low * 2.0 - 1.0, (low + size) * 2.0 - 1.0);
                let half_axes = whole.half_axes * part.half_axes;
                Self::Local(Volume::Box(OrientedBox {
                    center: whole.center + whole.half_axes * part.center,
                    half_axes,
                }))
            }
            Self::Local(Volume::Sphere(_)) => self.clone(),
            Self::Ground(whole) => {
                let [bottom, top] = whole.heights;
                let area = match whole.area {
                    Area::Region(all) => {
                        let [from, to] = [low, low + size].map(|corner| all.place(corner.x, corner.y, 0.0));
                        Area::Region(Rectangle::new([from.longitude, from.latitude, to.longitude, to.latitude]))
                    }
                    Area::S2(cell) => Area::S2(cell.descendant(halvings[0], [index[0], index[1]])),
                };
                Self::ground(area, [low.z, low.z + size.z].map(|fraction| bottom + (top - bottom) * fraction))
            }
        }
    }

    /// With what a tile's metadata says in its place.
    pub(super) fn overridden(&self, metadata: &Entity) -> Self {
        fn read<T: serde::de::DeserializeOwned>(metadata: &Entity, semantic: &str) -> Option<T> {
            serde_json::from_value(Value::from(metadata.get(semantic)?)).ok()
        }
        let json = BoundsJson {
            r#box: read(metadata, "TILE_BOUNDING_BOX"),
            region: read(metadata, "TILE_BOUNDING_REGION"),
            sphere: read(metadata, "TILE_BOUNDING_SPHERE"),
            extensions: None,
        };
        let stated = [json.r#box.is_some(), json.region.is_some(), json.sphere.is_some()].contains(&true);
        let bounds = stated.then(|| Self::try_from(json).ok()).flatten().unwrap_or_else(|| self.clone());
        let Self::Ground(ground) = &bounds else { return bounds };
        let cell = read::<String>(metadata, "TILE_BOUNDING_S2_CELL").and_then(|id| S2Cell::from_id(id.parse().ok()?));
        let [bottom, top] =
            ["TILE_MINIMUM_HEIGHT", "TILE_MAXIMUM_HEIGHT"].map(|name| metadata.get(name).and_then(Cell::number));
        Self::ground(
            cell.map_or(ground.area, Area::S2),
            [bottom.unwrap_or(ground.heights[0]), top.unwrap_or(ground.heights[1])],
        )
    }

    pub(super) fn byte_size(&self) -> usize {
        if let Self::Ground(_) = self { size_of::<Ground>() } else { 0 }
    }
}

#[derive(Deserialize)]
struct BoundsJson {
    r#box: Option<[f64; 12]>,
    region: Option<[f64; 6]>,
    sphere: Option<[f64; 4]>,
    extensions: Option<Extensions>,
}

#[derive(Deserialize)]
struct Extensions {
    #[serde(rename = "3DTILES_bounding_volume_S2")]
    s2: Option<S2Json>,
    #[serde(rename = "3DTILES_bounding_volume_cylinder")]
    cylinder: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct S2Json {
    token: String,
    minimum_height: f64,
    maximum_height: f64,
}

impl TryFrom<BoundsJson> for Bounds {
    type Error = FormatError;
    fn try_from(bounds: BoundsJson) -> Result<Self> {
        let has_cylinder = bounds.extensions.as_ref().is_some_and(|all| all.cylinder.is_some());
        if let Some(S2Json { token, minimum_height, maximum_height }) = bounds.extensions.and_then(|all| all.s2) {
            let cell = u64::from_str_radix(&format!("{token:0<16}"), 16).ok().and_then(S2Cell::from_id);
            let cell = cell.ok_or_else(|| invalid!("{token:?} is not the token of an S2 cell"))?;
            Ok(Self::ground(Area::S2(cell), [minimum_height, maximum_height]))
        } else if let Some(numbers) = bounds.r#box {
            let (center, half_axes) = (DVec3::from_slice(&numbers), DMat3::from_cols_slice(&numbers[3..]));
            Ok(Self::Local(Volume::Box(OrientedBox { center, half_axes })))
        } else if let Some([west, south, east, north, lowest, highest]) = bounds.region {
            let in_radians = west.abs().max(east.abs()) < 6.3 && south.abs().max(north.abs()) < 1.6;
            ensure!(in_radians, "a region's west, south, east and north must be in radians");
            Ok(Self::ground(Area::Region(Rectangle::new([west, south, east, north])), [lowest, highest]))
        } else if let Some([x, y, z, radius]) = bounds.sphere {
            Ok(Self::Local(Volume::Sphere(Sphere { center: DVec3::new(x, y, z), radius })))
        } else if has_cylinder {
            Err(unsupported("a cylinder, unless the object's type is voxels,"))
        } else {
            Err(unsupported("a bounding volume with no box, region, sphere or S2 cell"))
        }
    }
}
