//! 3D Tiles and models: tilesets, subtrees, and whatever can be drawn.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use farglobe_fetch::{LoadError, Location};
use farglobe_formats::{Implicit, Instances, Model, Schema, Subtree, TileContent, Tileset, Unbuilt, UnreadSubtree};
use farglobe_memory::Claim;
use futures_util::{StreamExt, TryStreamExt, stream};
use sha2::{Digest, Sha256};

use crate::{Loader, Recipe, Result, Same};

/// The buffers and images that one file names, together.
const MAX_FILE_BYTES: usize = 1 << 30;
const FILES_AT_ONCE: usize = 8;

/// A reference is resolved only when it is loaded, since a tileset may hold millions.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ContentAt {
    pub base: Location,
    pub reference: Arc<str>,
    /// For a tileset that has none of its own.
    pub schema: Option<Same<Schema>>,
}

pub enum Content {
    Tileset(Box<LinkedTileset>),
    Pieces {
        pieces: Vec<Piece>,
        /// The same wherever and whenever this file is loaded, so that its features can be named.
        name: u64,
    },
}

pub struct LinkedTileset {
    pub tileset: Tileset,
    /// The same by whatever path it was named.
    pub location: Location,
    base: Location,
}

pub struct Piece {
    /// Or the glTF file that many tiles share.
    pub model: std::result::Result<Arc<Model>, ContentAt>,
    pub instances: Option<Arc<Instances>>,
}

impl LinkedTileset {
    pub fn content(&self, reference: &Arc<str>) -> ContentAt {
        let schema = &self.tileset.schema;
        ContentAt {
            base: self.base.clone(),
            reference: reference.clone(),
            schema: (!schema.is_empty()).then(|| Same(schema.clone())),
        }
    }
}

impl ContentAt {
    /// For a file that has no use for a schema.
    pub fn new(base: &Location, reference: impl Into<Arc<str>>) -> Self {
        Self { base: base.clone(), reference: reference.into(), schema: None }
    }

    /// An error about it, which names it as it would be fetched.
    pub fn fault(&self, cause: impl std::fmt::Display) -> LoadError {
        self.base.join(&self.reference).map_or_else(|error| error, |location| LoadError::content(location, cause))
    }

    /// Fetches and parses it. Also gives what references inside it are relative to.
    pub(crate) async fn open<T: Send + 'static, E: std::fmt::Display>(
        &self,
        loader: &Loader,
        parse: impl FnOnce(Bytes, &Claim) -> std::result::Result<T, E> + Send + 'static,
    ) -> Result<(T, Location)> {
        let body = loader.fetch_required(&self.base.join(&self.reference)?).await?;
        let (base, claim) = (body.location().base(&self.base).clone(), loader.claim.clone());
        let parsed = loader.compute(move || {
            let location = body.location().clone();
            parse(body.into_bytes(&claim)?, &claim).map_err(|error| LoadError::content(location, error))
        });
        Ok((parsed.await?, base))
    }

    /// Runs `build` on a decoding thread, with the files that `references` names.
    pub(crate) async fn build<T: Send + 'static>(
        &self,
        loader: &Loader,
        (base, references): (&Location, BTreeSet<String>),
        build: impl FnOnce(&HashMap<String, Bytes>, &Claim) -> farglobe_formats::Result<T> + Send + 'static,
    ) -> Result<T> {
        let fetch = async |reference: String| {
            let (body, claim) = (loader.fetch_required(&base.join(&reference)?).await?, loader.claim.clone());
            Ok::<_, LoadError>((reference, loader.compute(move || body.into_bytes(&claim)).await?))
        };
        let mut fetches = stream::iter(references).map(fetch).buffer_unordered(FILES_AT_ONCE);
        let (mut files, mut total) = (HashMap::new(), 0);
        while let Some((reference, bytes)) = fetches.try_next().await? {
            total += bytes.len();
            if total > MAX_FILE_BYTES {
                return Err(self.fault(format!("names over {} MiB of files", MAX_FILE_BYTES >> 20)));
            }
            files.insert(reference, bytes);
        }
        let (own, claim) = (self.clone(), loader.claim.clone());
        loader.compute(move || build(&files, &claim).map_err(|error| own.fault(error))).await
    }
}

impl Recipe for ContentAt {
    type Output = Content;

    async fn load(&self, loader: &Loader) -> Result<Content> {
        let max_vertices = loader.max_vertices();
        let (content, base) =
            self.open(loader, move |bytes, claim| TileContent::parse(bytes, max_vertices, claim)).await?;
        let unbuilt = match content {
            TileContent::Pieces(pieces) => pieces,
            TileContent::Tileset(mut tileset) => {
                let inherited = self.schema.clone().filter(|_| tileset.schema.is_empty()).map(|schema| schema.0);
                let references = tileset.schema_uri.iter().cloned().collect();
                let read = self.build(loader, (&base, references), move |files, claim| {
                    let linked = files.values().next().map(|bytes| Schema::parse(bytes, claim)).transpose()?;
                    tileset.read_metadata(linked.map(Arc::new).or(inherited), claim).map(|()| *tileset)
                });
                let (tileset, location) = (read.await?, self.base.join(&self.reference)?);
                return Ok(Content::Tileset(Box::new(LinkedTileset { tileset, location, base })));
            }
        };
        let mut pieces = Vec::new();
        for farglobe_formats::Piece { model, instances } in unbuilt {
            let model = match model {
                Unbuilt::Points(model) => Ok(model.into()),
                Unbuilt::Uri(uri) => Err(Self::of_file(&base, &uri)?),
                Unbuilt::Gltf(mut gltf) => {
                    gltf.keeps_blocks = gltf.has_compressed_textures() && loader.may_keep_blocks().await;
                    let wanted = (&base, gltf.references());
                    Ok(self
                        .build(loader, wanted, move |files, claim| gltf.build(files, max_vertices, claim))
                        .await?
                        .into())
                }
            };
            pieces.push(Piece { model, instances: instances.map(Arc::new) });
        }
        // A location shows no keys, and the reference keeps any query that tells tiles apart.
        let digest = Sha256::new().chain_update(self.base.to_string()).chain_update(&*self.reference).finalize();
        Ok(Content::Pieces { pieces, name: digest[..8].iter().fold(0, |name, &byte| name << 8 | u64::from(byte)) })
    }

    fn byte_size(content: &Content) -> usize {
        let piece = |Piece { model, instances }: &Piece| {
            let copies = instances.as_ref().map_or(0, |all| size_of_val(&all.copies[..]) + all.features.byte_size());
            copies + model.as_ref().map_or_else(|linked| linked.reference.len(), |model| model.byte_size)
        };
        match content {
            Content::Tileset(linked) => linked.tileset.byte_size(),
            Content::Pieces { pieces, .. } => pieces.iter().map(piece).sum(),
        }
    }
}

impl ContentAt {
    /// Equal for all who name the same file, by whatever path.
    pub(crate) fn of_file(base: &Location, reference: &str) -> Result<Self> {
        let location = base.join(reference)?;
        let is_inline = location.base(base) != &location;
        let (base, reference) = if is_inline { (base.clone(), reference) } else { (location, "") };
        Ok(Self { base, reference: reference.into(), schema: None })
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SubtreeAt {
    pub file: ContentAt,
    pub implicit: Implicit,
}

impl Recipe for SubtreeAt {
    type Output = Subtree;

    async fn load(&self, loader: &Loader) -> Result<Subtree> {
        let (unread, base) = self.file.open(loader, |bytes, claim| UnreadSubtree::parse(&bytes, claim)).await?;
        let (implicit, schema) = (self.implicit.clone(), self.file.schema.clone().map(|schema| schema.0));
        let wanted = (&base, unread.references());
        self.file
            .build(loader, wanted, move |files, claim| {
                unread.read(&implicit, &schema.unwrap_or_default(), files, claim)
            })
            .await
    }

    fn byte_size(subtree: &Subtree) -> usize {
        subtree.byte_size()
    }
}
