//! The header of b3dm, i3dm and pnts, and the feature table that begins them.

use std::collections::HashMap;

use farglobe_memory::Claim;
use glam::{DVec2, DVec3, Vec3Swizzles};
use serde_json::Value;

use super::batch_table::BatchTable;
use crate::draco::Draco;
use crate::elements::{Component, Elements};
use crate::reader::{Reader, text};
use crate::{Result, ensure, invalid, json};

pub(super) struct FeatureTable<'a> {
    members: HashMap<String, Value>,
    binary: &'a [u8],
    pub(super) draco: Option<Draco>,
    claim: &'a Claim,
}

const DRACO: &str = "3DTILES_draco_point_compression";

/// Reads the four sections whose `lengths` a header gives.
pub(super) fn tables<'a>(
    reader: &mut Reader<'a>,
    lengths: [u32; 4],
    claim: &'a Claim,
) -> Result<(FeatureTable<'a>, BatchTable<'a>)> {
    let [features, binary, header, batch_binary] = lengths.map(|length| reader.take(length as usize));
    let (features, binary, header) = (features?, binary?, header?);
    claim.grow(farglobe_memory::parsed_size(features) + farglobe_memory::parsed_size(header))?;
    let members = if text(features).is_empty() { HashMap::new() } else { json(features)? };
    let mut table = FeatureTable { members, binary, draco: None, claim };
    if let extension @ Value::Object(_) = table.extension() {
        let [start, length] = ["byteOffset", "byteLength"].map(|name| extension[name].as_u64().unwrap_or(0) as usize);
        table.draco = Some(Draco::decode(Reader::at(binary, start).take(length)?, claim)?);
    }
    Ok((table, BatchTable { header, binary: batch_binary?, claim }))
}

impl<'a> FeatureTable<'a> {
    fn extension(&self) -> &Value {
        self.members.get("extensions").map_or(&Value::Null, |extensions| &extensions[DRACO])
    }

    /// A value for the whole tile, given in the JSON or in the binary body.
    pub(super) fn global<const N: usize>(&self, name: &str, component: Component) -> Result<Option<[f64; N]>> {
        Ok(self.column(name, component, N, 1)?.map(|elements| elements.get(0)))
    }

    pub(super) fn length(&self, name: &str) -> Result<Option<usize>> {
        Ok(self.global(name, Component::U32)?.map(|[length]| length as usize))
    }

    pub(super) fn is_set(&self, name: &str) -> bool {
        self.members.get(name).is_some_and(|value| value == true)
    }

    pub(super) fn center(&self) -> Result<DVec3> {
        Ok(self.global("RTC_CENTER", Component::F32)?.map_or(DVec3::ZERO, DVec3::from))
    }

    /// `component` applies unless the table names another.
    pub(super) fn column(
        &self,
        name: &str,
        component: Component,
        width: usize,
        count: usize,
    ) -> Result<Option<Elements<'a>>> {
        if let Some((id, draco)) = self.extension()["properties"][name].as_u64().zip(self.draco.as_ref()) {
            let elements = draco.attribute(id as u32, name, self.claim)?;
            ensure!(elements.count == count, "the Draco data has {} points, not {count}", elements.count);
            return Ok(Some(elements));
        }
        let inline = |numbers: &[Value]| {
            let bytes: Vec<u8> = numbers.iter().map_while(Value::as_f64).flat_map(f64::to_le_bytes).collect();
            Elements::new(bytes, None, Component::F64, width, count)
        };
        let elements = match self.members.get(name) {
            None | Some(Value::Null) => return Ok(None),
            Some(Value::Object(reference)) => {
                let named = reference.get("componentType").map(|name| Component::try_from(name.clone()));
                let start = reference.get("byteOffset").and_then(Value::as_u64).unwrap_or(0) as usize;
                let bytes = self.binary.get(start..).unwrap_or_default();
                named.unwrap_or(Ok(component)).and_then(|component| Elements::new(bytes, None, component, width, count))
            }
            Some(Value::Array(numbers)) => inline(numbers),
            Some(number) => inline(std::slice::from_ref(number)),
        };
        elements.map(Some).map_err(|error| invalid!("{name} in the feature table: {error}"))
    }

    /// The positions, and what they are relative to.
    pub(super) fn positions(&self, count: usize) -> Result<(Elements<'a>, DVec3)> {
        if let Some(positions) = self.column("POSITION", Component::F32, 3, count)? {
            return Ok((positions, self.center()?));
        }
        let quantized = self.column("POSITION_QUANTIZED", Component::U16, 3, count)?;
        let quantized = quantized.ok_or_else(|| invalid!("the feature table has no POSITION or POSITION_QUANTIZED"))?;
        let volume = |name| {
            let numbers = self.global(name, Component::F32)?;
            numbers.map(DVec3::from).ok_or_else(|| invalid!("the feature table has no {name}"))
        };
        let step = volume("QUANTIZED_VOLUME_SCALE")? / 65535.0;
        self.claim.grow(count * 12)?;
        let positions = Elements::computed(count, |i| (DVec3::from(quantized.get(i)) * step).as_vec3().into());
        Ok((positions, self.center()? + volume("QUANTIZED_VOLUME_OFFSET")?))
    }

    /// Unit vectors, from the column `name` or from its oct-encoded form, whose name ends with `suffix`.
    pub(super) fn directions(
        &self,
        name: &str,
        suffix: &str,
        packed: Component,
        count: usize,
    ) -> Result<Option<Elements<'a>>> {
        if let Some(plain) = self.column(name, Component::F32, 3, count)? {
            return Ok(Some(plain));
        }
        let Some(encoded) = self.column(&format!("{name}{suffix}"), packed, 2, count)? else { return Ok(None) };
        self.claim.grow(count * 12)?;
        Ok(Some(Elements::computed(count, |i| {
            let square = DVec2::from(encoded.get(i)) / packed.full_scale() * 2.0 - 1.0;
            let point = square.extend(1.0 - square.abs().element_sum());
            let folded = if point.z < 0.0 { (1.0 - point.yx().abs()) * square.signum() } else { square };
            folded.extend(point.z).normalize().as_vec3().into()
        })))
    }
}
