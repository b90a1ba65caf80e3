//! 3D Tiles: tilesets and the content of their tiles.

use std::collections::HashMap;
use std::sync::Arc;

use farglobe_fetch::{LoadError, Location};
use farglobe_formats::{Model, TileContent, Tileset};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{Loader, Recipe, Result};

/// The buffers and images that one glTF names, together.
const MAX_FILE_BYTES: usize = 1 << 30;
const FILES_AT_ONCE: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ContentAt {
    location: Location,
    /// What references inside the content are relative to.
    base: Location,
}

pub enum Content {
    Tileset(Box<LinkedTileset>),
    Model(Arc<Model>),
}

pub struct LinkedTileset {
    pub tileset: Tileset,
    /// The recipes of `tileset.uris`, or why one cannot be fetched, which matters only once it is in view.
    pub contents: Vec<Result<ContentAt>>,
}

impl ContentAt {
    /// A URL from a scene.
    pub fn parse(base: &Location, url: &str) -> Result<Self> {
        Self::referenced(base, url)
    }

    fn referenced(parent: &Location, reference: &str) -> Result<Self> {
        let location = parent.join(reference)?;
        Ok(Self { base: location.base(parent).clone(), location })
    }

    pub fn location(&self) -> &Location {
        &self.location
    }
}

impl Recipe for ContentAt {
    type Output = Content;

    async fn load(&self, loader: &Loader) -> Result<Content> {
        let body = loader.fetch_required(&self.location).await?;
        let base = body.location().base(&self.base).clone();
        let gltf = match loader.decode(body, TileContent::parse).await? {
            TileContent::Gltf(gltf) => gltf,
            TileContent::Tileset(tileset) => {
                let link = move || {
                    let contents = tileset.uris.iter().map(|uri| Self::referenced(&base, uri)).collect();
                    Ok(Content::Tileset(Box::new(LinkedTileset { tileset: *tileset, contents })))
                };
                return loader.compute(link).await;
            }
        };

        let fetch = async |reference: String| {
            let body = loader.fetch_required(&base.join(&reference)?).await?;
            Ok::<_, LoadError>((reference, loader.decode(body, Ok).await?))
        };
        let mut fetches = stream::iter(gltf.references()).map(fetch).buffer_unordered(FILES_AT_ONCE);
        let (mut files, mut total) = (HashMap::new(), 0);
        while let Some((reference, bytes)) = fetches.try_next().await? {
            total += bytes.len();
            if total > MAX_FILE_BYTES {
                return Err(LoadError::content(
                    &self.location,
                    format!("names over {} MiB of files", MAX_FILE_BYTES >> 20),
                ));
            }
            files.insert(reference, bytes);
        }
        let (location, max_vertices, claim) = (self.location.clone(), loader.max_vertices(), loader.claim.clone());
        let model = loader
            .compute(move || {
                gltf.build(&files, max_vertices, &claim).map_err(|error| LoadError::content(location, error))
            })
            .await?;
        Ok(Content::Model(Arc::new(model)))
    }

    fn byte_size(content: &Content) -> usize {
        /// A parsed URL, beside its text.
        const LINK_SIZE: usize = 256;
        match content {
            Content::Model(model) => model.byte_size,
            Content::Tileset(linked) => {
                let links: usize = linked.tileset.uris.iter().map(|uri| LINK_SIZE + 2 * uri.len()).sum();
                links + linked.tileset.root.byte_size()
            }
        }
    }
}
