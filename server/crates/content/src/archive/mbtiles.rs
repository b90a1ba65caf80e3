//! Reading tiles from an MBTiles database.

use std::sync::Arc;

use farglobe_fetch::{LoadError, Location};
use farglobe_formats::PmTiles;
use farglobe_geo::TileId;
use farglobe_memory::Claim;
use rusqlite::types::Value;
use rusqlite::{Connection, OptionalExtension, params_from_iter};

use super::Summary;
use crate::sqlite::{Cause, Sqlite, Stored, explained, has_plain_table};
use crate::{Loader, Result};

const MAX_ROW_BYTES: usize = 16 << 20;
const MAX_LEVEL: u32 = 30;

/// `tiles` is often a view, which is never run. These are the tables that tools put behind it.
const LAYOUTS: [Layout; 4] = [
    Layout { places: "tiles", pictures: None },
    Layout { places: "tiles_with_hash", pictures: None },
    Layout { places: "map", pictures: Some(("images", "tile_id")) },
    Layout { places: "tiles_shallow", pictures: Some(("tiles_data", "tile_data_id")) },
];

#[derive(Clone, Copy)]
struct Layout {
    places: &'static str,
    /// If the pictures have a table of their own: that, and the column that both tables have.
    pictures: Option<(&'static str, &'static str)>,
}

#[derive(Clone)]
pub(super) struct MbTiles {
    database: Arc<Sqlite>,
    layout: Layout,
    counts_from_north: bool,
}

impl Layout {
    fn is_in(&self, connection: &Connection) -> rusqlite::Result<bool> {
        let (pictures, key) = self.pictures.unwrap_or((self.places, "zoom_level"));
        let link = self.pictures.map_or("tile_data", |_| key);
        Ok(has_plain_table(connection, self.places, &["zoom_level", "tile_column", "tile_row", link])?
            && has_plain_table(connection, pictures, &[key, "tile_data"])?)
    }
}

impl MbTiles {
    pub(super) async fn open(loader: &Loader, location: &Location) -> Result<(Self, Summary)> {
        let asset =
            if location.possible_packages().next().is_none() { loader.open_asset(location).await? } else { None };
        let stored = match asset {
            Some(asset) => Stored::InPlace(asset),
            None => {
                let (body, claim) = (loader.fetch_required(location).await?, loader.claim.clone());
                Stored::Whole(loader.compute(move || body.into_bytes(&claim)).await?)
            }
        };
        let (location, claim) = (location.clone(), loader.claim.clone());
        loader.compute(move || Self::new(stored, &claim).map_err(|cause| LoadError::content(location, cause))).await
    }

    fn new(stored: Stored, claim: &Claim) -> std::result::Result<(Self, Summary), Cause> {
        let database = Arc::new(Sqlite::open(stored, MAX_ROW_BYTES, claim)?);
        let connection = database.lock()?;
        let has_metadata = has_plain_table(&connection, "metadata", &["name", "value"]).map_err(explained)?;
        let said = |name: &str| {
            let query = "SELECT CAST(substr(value, 1, 4096) AS BLOB) FROM metadata WHERE name = ?1 AND value NOT NULL";
            let value = has_metadata.then(|| connection.query_row(query, [name], |row| row.get(0)).optional());
            let value: Option<Vec<u8>> = value.transpose().map_err(explained)?.flatten();
            Ok::<_, Cause>(String::from_utf8_lossy(&value.unwrap_or_default()).trim().to_owned())
        };
        if ["pbf", "mvt", "mlt"].contains(&&*said("format")?) {
            return Err(PmTiles::VECTOR_TILES.into());
        }
        let crs = said("crs")?;
        if !crs.is_empty() && !["3857", "900913"].iter().any(|code| crs.ends_with(code)) {
            return Err(format!(
                "its coordinate system ({crs:.80}) is not supported: an archive must be in Web Mercator"
            )
            .into());
        }
        let layout =
            LAYOUTS.into_iter().find_map(|layout| layout.is_in(&connection).map(|is| is.then_some(layout)).transpose());
        let layout = layout
            .ok_or("is no MBTiles archive: it has no plain table of tiles, nor the usual tables behind a view")?;
        let layout = layout.map_err(explained)?;
        // The metadata's levels are often missing or wrong.
        let level = |end: &str| {
            let query = format!("SELECT CAST({end}(zoom_level) AS INTEGER) FROM {}", layout.places);
            let level: Option<i64> = connection.query_row(&query, [], |row| row.get(0)).map_err(explained)?;
            Ok::<_, Cause>(level.ok_or("holds no tiles")?.clamp(0, MAX_LEVEL.into()) as u32)
        };
        let (first, last) = (level("min")?, level("max")?);
        let bounds: Option<Vec<f64>> = said("bounds")?.split(',').map(|edge| edge.trim().parse().ok()).collect();
        let bounds = bounds.and_then(|edges| edges.try_into().ok());
        let summary = Summary { bounds, levels: first..=last.max(first), attribution: said("attribution")? };
        Ok((Self { database: database.clone(), layout, counts_from_north: said("scheme")? == "xyz" }, summary))
    }

    /// No bytes where there is no such tile.
    pub(super) async fn read(&self, loader: &Loader, location: &Location, tile: Option<TileId>) -> Result<Vec<u8>> {
        let (this, location, claim) = (self.clone(), location.clone(), loader.claim.clone());
        loader.compute(move || this.query(tile, &claim).map_err(|cause| LoadError::content(location, cause))).await
    }

    fn query(&self, tile: Option<TileId>, claim: &Claim) -> std::result::Result<Vec<u8>, Cause> {
        let (connection, Layout { places, pictures }) = (self.database.lock()?, self.layout);
        let first = |query: &str, values: &[Value]| {
            connection
                .query_row(query, params_from_iter(values), |row| row.get::<_, Value>(0))
                .optional()
                .map_err(explained)
        };
        let column = pictures.map_or("tile_data", |(_, key)| key);
        let mut found = match tile {
            Some(tile) => first(
                &format!("SELECT {column} FROM {places} WHERE zoom_level = ?1 AND tile_column = ?2 AND tile_row = ?3"),
                &[tile.level, tile.x, if self.counts_from_north { tile.y } else { tile.y_from_south() }]
                    .map(Value::from),
            )?,
            None => first(&format!("SELECT {column} FROM {places} WHERE length({column}) > 0"), &[])?,
        };
        if let Some(((table, key), id)) = pictures.zip(found.take_if(|_| pictures.is_some())) {
            found = first(&format!("SELECT tile_data FROM {table} WHERE {key} = ?1"), &[id])?;
        }
        match found {
            Some(Value::Blob(bytes)) => Ok(claim.grow(bytes.len()).map(|()| bytes)?),
            None | Some(Value::Null) => Ok(Vec::new()),
            Some(_) => Err("a tile's data is not a blob".into()),
        }
    }

    pub(super) fn byte_size(&self) -> usize {
        self.database.byte_size
    }
}
