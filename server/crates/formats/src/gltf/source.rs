//! A document's buffers, views and accessors.

use std::cell::OnceCell;
use std::collections::HashMap;

use bytes::Bytes;
use farglobe_memory::Claim;

use super::schema::{Accessor, Document, Sparse, SparsePart};
use super::{item, meshopt};
use crate::elements::{Component, Elements, width_of};
use crate::reader::Reader;
use crate::{Result, ensure, invalid};

pub(super) struct Source<'a> {
    pub(super) document: &'a Document,
    pub(super) claim: &'a Claim,
    binary_chunk: Option<&'a [u8]>,
    files: &'a HashMap<String, Bytes>,
    /// For each buffer view.
    decompressed: Vec<OnceCell<Result<Vec<u8>>>>,
}

impl<'a> Source<'a> {
    pub(super) fn new(
        document: &'a Document,
        binary_chunk: Option<&'a [u8]>,
        files: &'a HashMap<String, Bytes>,
        claim: &'a Claim,
    ) -> Self {
        Self { document, claim, binary_chunk, files, decompressed: vec![OnceCell::new(); document.buffer_views.len()] }
    }

    pub(super) fn file(&self, uri: Option<&String>) -> Result<&'a [u8]> {
        let bytes = uri.map_or(self.binary_chunk, |uri| self.files.get(uri).map(|bytes| &bytes[..]));
        bytes.ok_or_else(|| invalid!("a buffer has neither a uri nor a binary chunk"))
    }

    pub(super) fn view(&self, index: usize) -> Result<&[u8]> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        let part = |buffer: usize, start: usize, length: Option<usize>| {
            let uri = item(&self.document.buffers, buffer, "buffer")?.uri.as_ref();
            let mut reader = Reader::at(self.file(uri)?, start);
            length.map_or(Ok(reader.rest()), |length| reader.take(length)).map_err(|error| {
                // Just its name, since the rest of a URI may hold keys.
                let name = uri
                    .filter(|uri| !uri.starts_with("data:"))
                    .and_then(|uri| uri.split('?').next()?.rsplit('/').next());
                name.map_or_else(|| error.clone(), |name| invalid!("{name}: {error}"))
            })
        };
        let bytes = match &view.extensions.meshopt {
            None => part(view.buffer, view.byte_offset, view.byte_length),
            Some(json) => {
                let decode =
                    || meshopt::decode(json, part(json.buffer, json.byte_offset, Some(json.byte_length))?, self.claim);
                self.decompressed[index].get_or_init(decode).as_deref().map_err(Clone::clone)
            }
        };
        bytes.map_err(|error| invalid!("bufferViews[{index}]: {error}"))
    }

    pub(super) fn accessor(&self, index: usize) -> Result<Elements<'_>> {
        let accessor = item(&self.document.accessors, index, "accessor")?;
        let elements = self.elements(accessor).map_err(|error| invalid!("accessors[{index}]: {error}"))?;
        Ok(elements.normalized(accessor.normalized))
    }

    fn elements(&self, accessor: &Accessor) -> Result<Elements<'_>> {
        let (component, count) = (accessor.component_type, accessor.count);
        let width = width_of(&accessor.r#type).ok_or_else(|| invalid!("{:?} is not a type", accessor.r#type))?;
        let dense = accessor.buffer_view.map(|view| {
            let bytes = self.view(view)?.get(accessor.byte_offset..).unwrap_or_default();
            let stride = self.document.buffer_views[view].byte_stride.or(accessor.byte_stride);
            Elements::new(bytes, stride.filter(|&stride| stride > 0), component, width, count)
        });
        let dense = match (dense.transpose()?, &accessor.sparse) {
            (Some(dense), None) => return Ok(dense),
            (dense, _) => dense,
        };
        let size = width * component.size();
        self.claim.grow(count.saturating_mul(size))?;
        let mut bytes = dense.map_or_else(|| vec![0; count * size], |dense| dense.packed());
        if let Some(Sparse { count: changed, indices, values }) = accessor.sparse.as_deref() {
            let read = |part: &SparsePart, component, width| {
                let bytes = self.view(part.buffer_view)?.get(part.byte_offset..).unwrap_or_default();
                Elements::new(bytes, None, component, width, *changed)
                    .map_err(|error| invalid!("its sparse part {error}"))
            };
            let places = read(indices, indices.component_type.unwrap_or(Component::U32), 1)?;
            let values = read(values, component, width)?;
            ensure!(*changed <= count, "it replaces {changed} elements of {count}");
            for (i, place) in (0..*changed).map(|i| (i, places.whole(i) as usize)) {
                ensure!(place < count, "it replaces element {place} of {count}");
                bytes[place * size..][..size].copy_from_slice(values.bytes_of(i));
            }
        }
        Elements::new(bytes, None, component, width, count)
    }
}
