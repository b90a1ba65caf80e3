//! What every kind of source gives.

use std::ops::RangeInclusive;
use std::sync::Arc;

use farglobe_fetch::{Body, Location};
use farglobe_formats::Bitmap;
use farglobe_formats::service::Times;
use farglobe_geo::{Grid, Rectangle, TileId};
use farglobe_memory::Claim;
use futures_util::future::BoxFuture;

use super::service::explained;
use crate::store::decode;
use crate::{Loader, Recipe, Result, Same};

pub struct ImagerySource {
    pub(super) grid: Grid,
    pub(super) area: Rectangle,
    /// Those of the grid that it has.
    pub(super) levels: RangeInclusive<u32>,
    /// Plain text, or empty.
    pub(super) credit: String,
    pub(super) pictures: Box<dyn Pictures>,
}

/// `None` where the source has nothing, so that a coarser level is drawn.
pub(super) type Coming<'a> = BoxFuture<'a, Result<Option<Picture>>>;

pub(super) trait Pictures: Send + Sync {
    /// The picture of a tile of the grid, which spans `extent`. It may have any size.
    fn picture<'a>(&'a self, loader: &'a Loader, tile: TileId, extent: Rectangle) -> Coming<'a>;

    /// True if the pictures are in memory already, so the store need not keep them.
    fn are_at_hand(&self) -> bool {
        false
    }

    /// False if its edges are where its data happens to end, so that they would make streaks around the globe.
    fn may_be_stretched(&self) -> bool {
        true
    }

    fn times(&self) -> Option<&Times> {
        None
    }

    fn byte_size(&self) -> usize {
        0
    }
}

#[derive(Clone)]
pub(super) enum Picture {
    Builtin(&'static [u8]),
    /// Kept as fetched: a twentieth of the decoded size, and few skins need the same tile.
    Encoded(Body),
    /// Premultiplied RGBA.
    Decoded(Arc<Bitmap>),
}

impl Picture {
    pub(super) async fn fetch(loader: &Loader, location: &Location) -> Result<Option<Self>> {
        let Some(body) = loader.fetch(location, "image/png,image/jpeg,image/webp,*/*;q=0.1").await? else {
            return Ok(None);
        };
        Self::checked(loader, body).await.map(Some)
    }

    /// An error page sent with status 200 must fail here, where it is not kept.
    pub(super) async fn checked(loader: &Loader, body: Body) -> Result<Self> {
        explained(loader, body.clone(), |bytes, _| Bitmap::check(bytes)).await?;
        Ok(Self::Encoded(body))
    }

    pub(super) fn byte_size(&self) -> usize {
        match self {
            Self::Encoded(body) => body.stored_len(),
            Self::Decoded(bitmap) => bitmap.pixels.len(),
            Self::Builtin(_) => 0,
        }
    }

    /// Premultiplied RGBA.
    pub(super) fn decode(self, claim: &Claim) -> Result<Arc<Bitmap>> {
        let bitmap = match self {
            Self::Decoded(bitmap) => return Ok(bitmap),
            Self::Encoded(body) => decode(body, claim, |bytes| Bitmap::decode(&bytes, claim))?,
            Self::Builtin(bytes) => Bitmap::decode(bytes, &Claim::unlimited()).expect("the base map is sound"),
        };
        Ok(Arc::new(bitmap.premultiplied()))
    }
}

impl ImagerySource {
    pub fn credit(&self) -> &str {
        &self.credit
    }

    pub(crate) fn extent(&self) -> (Rectangle, RangeInclusive<u32>) {
        (self.area, self.levels.clone())
    }

    /// The first and the last.
    pub(crate) fn times(&self) -> Option<[String; 2]> {
        self.pictures.times()?.span()
    }

    /// The latest of its times that is not after this one, as the service writes it.
    pub fn time_at(&self, unix_seconds: f64) -> Option<String> {
        self.pictures.times()?.at(unix_seconds)
    }

    pub(super) async fn picture(source: &Same<Self>, loader: &Loader, tile: TileId) -> Result<Option<Picture>> {
        let recipe = PictureOf { source: source.clone(), tile };
        match source.pictures.are_at_hand() {
            true => recipe.load(loader).await,
            false => Ok(Option::clone(&*loader.need(recipe).await?)),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct PictureOf {
    source: Same<ImagerySource>,
    tile: TileId,
}

impl Recipe for PictureOf {
    type Output = Option<Picture>;

    async fn load(&self, loader: &Loader) -> Result<Option<Picture>> {
        self.source.pictures.picture(loader, self.tile, self.source.grid.rectangle(self.tile)).await
    }

    fn byte_size(picture: &Option<Picture>) -> usize {
        picture.as_ref().map_or(0, Picture::byte_size)
    }
}
