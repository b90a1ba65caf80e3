//! `EXT_mesh_features`, `EXT_instance_features` and `EXT_structural_metadata`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::primitive::Attributes;
use super::schema::{FeatureSets, Metadata, TextureUse};
use super::textures::{decode_image, mapping_of, texture_of};
use super::{Builder, Source, item};
use crate::elements::Elements;
use crate::metadata::{Property, Table, TableJson};
use crate::model::{Ids, PropertyMap};
use crate::{Bitmap, Map, Result, Sampler, Schema, ensure, invalid};

/// Reads each property table and each texture of data once.
pub(super) struct Tables<'a> {
    metadata: &'a Metadata,
    schema: &'a Schema,
    /// A b3dm's.
    pub(super) batch: Option<u32>,
    known: HashMap<*const TableJson, u32>,
    images: HashMap<usize, Arc<Bitmap>>,
    slot_images: HashMap<IdTexture, usize>,
}

/// Its image, its channels, its table and its null id.
type IdTexture = (usize, Vec<u8>, Option<u32>, Option<u32>);

impl<'a> Tables<'a> {
    pub(super) fn new(source: &Source<'a>, linked_schema: Option<&'a Schema>, batch: Option<u32>) -> Self {
        static NONE: LazyLock<Metadata> = LazyLock::new(Metadata::default);
        let metadata = source.document.metadata().unwrap_or(&NONE);
        let (known, images, slot_images) = Default::default();
        Self { metadata, schema: linked_schema.unwrap_or(&metadata.schema), batch, known, images, slot_images }
    }

    fn image(&mut self, source: &Source, index: usize) -> Result<Arc<Bitmap>> {
        Ok(match self.images.entry(index) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(slot) => slot.insert(Arc::new(decode_image(source, index)?.into_rgba())).clone(),
        })
    }

    pub(super) fn byte_size(&self) -> usize {
        self.images.values().filter(|image| Arc::strong_count(image) > 1).map(|image| image.pixels.len()).sum()
    }
}

fn channels_of(texture: &TextureUse) -> Result<Vec<u8>> {
    let channels = texture.channels.clone().unwrap_or(vec![0]);
    ensure!(channels.len() <= 4 && channels.iter().all(|&channel| channel < 4), "a texture has only channels 0 to 3");
    Ok(channels)
}

impl Builder<'_> {
    /// The first set of ids, as in CesiumJS: for each of `count` vertices or instances, or else as a map of slots.
    pub(super) fn feature_ids<'a>(
        &mut self,
        sets: Option<&FeatureSets>,
        count: usize,
        attribute: Attributes<'a, '_>,
    ) -> Result<(Option<Ids<'a>>, Option<Map>)> {
        let Some(sets) = sets else { return Ok((None, None)) };
        let metadata = self.tables.metadata;
        let named =
            |name: &str| attribute(name)?.ok_or_else(|| invalid!("its feature ids are in {name}, which it lacks"));
        let (values, texture, table, null) = if let Some(set) = sets.feature_ids.first() {
            let values = set.attribute.map(|number| named(&format!("_FEATURE_ID_{number}"))).transpose()?;
            let table = set.property_table.map(|i| item(&metadata.property_tables, i, "property table")).transpose()?;
            (values, set.texture.clone(), table, set.null_feature_id)
        } else if let Some(set) = sets.feature_id_attributes.first().or(sets.feature_id_textures.first()) {
            let ids = &set.feature_ids;
            let implied = || {
                self.source.claim.grow(count.saturating_mul(4))?;
                Ok(Elements::computed(count, |i| {
                    [ids.constant as f32 + (i as u32).checked_div(ids.divisor).unwrap_or(0) as f32]
                }))
            };
            let channels = Some(ids.channels.chars().map(|name| "rgba".find(name).unwrap_or(4) as u8).collect());
            let texture = ids.texture.clone().map(|texture| TextureUse { channels, ..texture });
            let table = metadata.feature_tables.get(&set.feature_table);
            let table = table.ok_or_else(|| invalid!("there is no feature table {:?}", set.feature_table))?;
            (Some(ids.attribute.as_deref().map_or_else(implied, named)?), texture, Some(table), None)
        } else {
            return Ok((None, None));
        };
        let table = table.map(|json| self.table(json)).transpose()?;
        Ok(match texture {
            Some(texture) => (None, Some(self.slot_map(&texture, table, null)?)),
            None => (Some(Ids { values, table, null }), None),
        })
    }

    fn table(&mut self, json: &TableJson) -> Result<u32> {
        let (source, key) = (self.source, std::ptr::from_ref(json));
        if !self.tables.known.contains_key(&key) {
            let table = self.tables.schema.table(json, json.count.unwrap_or(0), |view| source.view(view), source.claim);
            let table = table.map_err(|error| invalid!("a property table: {error}"))?;
            self.tables.known.insert(key, self.model.features.add_table(table));
        }
        Ok(self.tables.known[&key])
    }

    fn slot_map(&mut self, texture: &TextureUse, table: Option<u32>, null: Option<u32>) -> Result<Map> {
        let (image, sampler) = texture_of(self.source, texture.index)?;
        let key = (image, channels_of(texture)?, table, null);
        if !self.tables.slot_images.contains_key(&key) {
            let ids = self.tables.image(self.source, image)?;
            self.source.claim.grow(2 * ids.pixels.len())?;
            let mut slots = Bitmap::clone(&ids);
            for texel in slots.pixels.as_chunks_mut::<4>().0 {
                let id = key.1.iter().rev().fold(0, |id, &channel| id << 8 | u32::from(texel[usize::from(channel)]));
                *texel = if Some(id) == null { 0 } else { self.model.features.slot(table, id)? }.to_le_bytes();
            }
            self.tables.slot_images.insert(key.clone(), self.materials.images.add(slots));
        }
        let sampler = Sampler { magnify_smoothly: false, minify_smoothly: false, mipmaps: false, ..sampler };
        Ok(Map { image: self.tables.slot_images[&key], sampler, mapping: mapping_of(texture) })
    }

    pub(super) fn property_attributes<'a>(&self, indices: &[usize], attribute: Attributes<'a, '_>) -> Result<Table> {
        let mut all = Table::default();
        for &index in indices {
            let json = item(&self.tables.metadata.property_attributes, index, "property attribute")?;
            all.append(self.tables.schema.table_of(&json.class, self.source.claim, |name, class| {
                let Some(stored) = json.properties.get(name) else { return Ok(None) };
                let class = class.overridden(&stored.offset, &stored.scale);
                Ok(attribute(&stored.attribute)?.map(|elements| Property::numbers(&elements, Some(&class))))
            })?);
        }
        Ok(all)
    }

    pub(super) fn property_maps(&mut self, indices: &[usize]) -> Result<Vec<PropertyMap>> {
        let mut maps = Vec::new();
        for &index in indices {
            let json = item(&self.tables.metadata.property_textures, index, "property texture")?;
            let class = self.tables.schema.class(&json.class)?;
            self.source.claim.grow(class.len() * 2 * size_of::<PropertyMap>())?;
            for (name, class, stored) in
                class.iter().filter_map(|(name, class)| Some((name, class, json.properties.get(name)?)))
            {
                let texture =
                    TextureUse::deserialize(stored).map_err(|error| invalid!("property {name:?}: {error}"))?;
                let ((image, sampler), channels) = (texture_of(self.source, texture.index)?, channels_of(&texture)?);
                let bits = class.item_bits() * class.length.unwrap_or(1);
                ensure!(
                    (1..=8 * channels.len()).contains(&bits),
                    "property {name:?} does not fit its texture's channels"
                );
                maps.push(PropertyMap {
                    name: name.clone(),
                    class: class.overridden(&stored.get("offset").cloned(), &stored.get("scale").cloned()),
                    image: self.tables.image(self.source, image)?,
                    channels,
                    wrap: sampler.wrap,
                    mapping: mapping_of(&texture),
                });
            }
        }
        Ok(maps)
    }
}
