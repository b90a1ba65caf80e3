//! What map services say of themselves, and what they send in place of a picture.

mod arcgis;
mod crs;
mod finest_terrain;
mod tile_json;
mod times;
mod wms;
mod wmts;
mod words;

pub use arcgis::ArcGisService;
pub use crs::Crs;
pub use finest_terrain::FinestTerrain;
pub use tile_json::TileJson;
pub use times::Times;
pub use wms::{WmsCapabilities, WmsLayer};
pub use wmts::{Dimension, MatrixSet, WmtsCapabilities, WmtsLayer};
pub use words::{complaint, listed, plain_text};

use farglobe_memory::Claim;

use crate::xml::{self, Element};
use crate::{Result, ensure, invalid};

/// A document in which a service describes itself.
pub trait Description: Sized + Send + Sync + 'static {
    fn parse(bytes: &[u8], claim: &Claim) -> Result<Self>;
}

fn capabilities(bytes: &[u8], claim: &Claim, service: &str, roots: &[&str]) -> Result<Element> {
    let root = xml::parse(bytes, claim).map_err(|error| invalid!("is not {service} capabilities: {error}"))?;
    ensure!(roots.contains(&&*root.name), "is not {service} capabilities: its root element is {}", root.name);
    Ok(root)
}

/// The format to ask for: one that keeps transparency if there is one.
pub fn best_format<'a>(offered: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    let is_exactly = |wanted: &str| offered.clone().find(|format| format.eq_ignore_ascii_case(wanted));
    let mentions = |wanted: &str| offered.clone().find(|format| format.to_ascii_lowercase().contains(wanted));
    is_exactly("image/png").or_else(|| ["png", "webp", "jpeg", "jpg"].into_iter().find_map(mentions))
}

#[cfg(test)]
mod tests;
