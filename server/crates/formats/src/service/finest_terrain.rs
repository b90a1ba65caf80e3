//! Where a `layer.json` has its finest tiles, which is what there is to look at: its bounds are usually the world.

use farglobe_geo::{Rectangle, TileId};
use farglobe_memory::Claim;
use serde::Deserialize;

use super::Description;
use crate::{Result, json};

pub struct FinestTerrain(pub Option<Rectangle>);

#[derive(Deserialize)]
struct Written {
    #[serde(default)]
    available: Vec<Vec<serde_json::Value>>,
}

impl Description for FinestTerrain {
    fn parse(bytes: &[u8], _: &Claim) -> Result<Self> {
        let levels = json::<Written>(bytes)?.available;
        let Some((level, blocks)) = (0..=30).zip(&levels).filter(|(_, blocks)| !blocks.is_empty()).last() else {
            return Ok(Self(None));
        };
        let corners = blocks.iter().flat_map(|block| {
            [["startX", "startY"], ["endX", "endY"]].map(|names| names.map(|name| block[name].as_u64()))
        });
        let tile = |[x, from_south]: [Option<u64>; 2]| {
            let y = ((1u64 << level) - 1).checked_sub(from_south?)?;
            Some(TileId { level, x: x?.min((2 << level) - 1) as u32, y: y as u32 }.rectangle())
        };
        Ok(Self(corners.filter_map(tile).reduce(|a, b| a.union(&b))))
    }
}
