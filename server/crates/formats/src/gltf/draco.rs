//! `KHR_draco_mesh_compression`.

use draco_core::{DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};

use super::accessor::Elements;
use super::primitive::MAX_INDICES;
use super::{Source, item, schema};
use crate::{Result, invalid};

pub(super) struct Decompressed<'a> {
    extension: &'a schema::Draco,
    mesh: Mesh,
}

impl<'a> Decompressed<'a> {
    pub(super) fn new(source: &Source, extension: &'a schema::Draco) -> Result<Self> {
        let mut limits = DecodeLimits::default();
        limits.max_points = super::MAX_VERTICES as u64;
        limits.max_faces = MAX_INDICES as u64 / 3;
        // Its size is known only afterwards, so it is kept to what the budget could spare meanwhile.
        limits.max_decoded_bytes = (source.claim.most() / 8).min(512 << 20) as _;
        let mut buffer = DecoderBuffer::new(source.view(extension.buffer_view)?.0).with_limits(limits);
        let mut mesh = Mesh::new();
        MeshDecoder::new().decode(&mut buffer, &mut mesh).map_err(|error| invalid!("bad Draco data: {error}"))?;
        source.claim.grow(mesh.num_points() * 64 + mesh.faces().len() * 24)?;
        Ok(Self { extension, mesh })
    }

    pub(super) fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// `None` for an attribute that is stored outside the compressed data.
    pub(super) fn attribute(&self, source: &Source, name: &str, accessor: usize) -> Option<Result<Elements<'static>>> {
        let id = *self.extension.attributes.get(name)?;
        let read = || {
            let attribute =
                self.mesh.attribute_by_unique_id(id).ok_or_else(|| invalid!("the Draco data lacks {name}"))?;
            let accessor = item(&source.document.accessors, accessor, "accessor")?;
            Elements::decompressed(accessor, |width| attribute.read_f32s(self.mesh.num_points(), width))
        };
        Some(read())
    }
}
