//! Finding where a source that does not describe itself has tiles, by asking for them.

use std::ops::RangeInclusive;

use farglobe_geo::{Rectangle, TileId};
use farglobe_protocol::imagery::Settings;
use futures_util::future::try_join_all;

use super::ImagerySource;
use super::source::Picture;
use crate::{Loader, Result, Same};

/// The most tiles of a level whose children are all asked for, on this machine and on another's.
const WIDEST: [usize; 2] = [64, 4];

pub(crate) struct Explored {
    /// Of the finest level that was searched in full.
    pub(crate) area: Rectangle,
    pub(crate) levels: RangeInclusive<u32>,
    /// Otherwise only one branch was followed to its end.
    pub(crate) is_deepest: bool,
    sample: Picture,
}

/// `None` if the first levels have nothing.
pub(crate) async fn explore(
    source: &Same<ImagerySource>,
    loader: &Loader,
    settings: &Settings,
    is_remote: bool,
) -> Result<Option<Explored>> {
    let (widest, grid) = (WIDEST[usize::from(is_remote)], &source.grid);
    let existing = async |tiles: Vec<TileId>| {
        let pictures = try_join_all(tiles.iter().map(|&tile| ImagerySource::picture(source, loader, tile))).await?;
        Result::Ok(Vec::from_iter(tiles.into_iter().zip(pictures).filter_map(|(tile, picture)| Some((tile, picture?)))))
    };
    let within = settings
        .rectangle
        .and_then(|bounds| source.area.overlap(&Rectangle::from_degrees(bounds.0)))
        .unwrap_or(source.area);
    let last = settings.maximum_level.min(*source.levels.end());
    let (mut tiles, mut is_whole) = (Vec::new(), true);
    for level in settings.minimum_level.max(*source.levels.start())..=last {
        let wanted = Vec::from_iter(grid.covering(&within, level).take(4 * widest + 1));
        is_whole = wanted.len() <= 4 * widest;
        tiles = existing(wanted).await?;
        if !tiles.is_empty() || !is_whole {
            break;
        }
    }
    let Some((first, sample)) = tiles.first().cloned() else { return Ok(None) };
    let mut found = Explored { area: within, levels: first.level..=first.level, is_deepest: false, sample };
    loop {
        let level = tiles[0].0.level;
        found.levels = first.level..=level;
        if is_whole {
            let areas = tiles.iter().map(|(tile, _)| grid.rectangle(*tile));
            found.area = areas.reduce(|a, b| a.union(&b)).unwrap_or(found.area);
        }
        found.is_deepest = is_whole || level == last;
        is_whole &= tiles.len() <= widest;
        if level == last {
            return Ok(Some(found));
        }
        let followed = if is_whole { &tiles[..] } else { &tiles[tiles.len() / 2..][..1] };
        tiles = match existing(followed.iter().flat_map(|(tile, _)| tile.children()).collect()).await {
            // Some servers refuse a level that they do not have.
            Err(error) if error.found_nothing => return Ok(Some(Explored { is_deepest: true, ..found })),
            children => children?,
        };
        if tiles.is_empty() {
            return Ok(Some(Explored { is_deepest: is_whole, ..found }));
        }
    }
}

impl Explored {
    /// The greatest, since where there is no data a picture is often black.
    pub(crate) async fn most_red(self, loader: &Loader) -> Result<u8> {
        let work = |claim: &_| Ok(self.sample.decode(claim)?.pixels.iter().step_by(4).copied().max().unwrap_or(0));
        loader.compute_with_scratch(work).await
    }
}
