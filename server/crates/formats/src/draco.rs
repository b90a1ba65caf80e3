//! Draco meshes and point clouds.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointCloudDecoder, PointIndex};
use farglobe_memory::Claim;

use crate::elements::{Component, Elements};
use crate::model::{MAX_INDICES, MAX_VERTICES};
use crate::{Result, ensure, invalid};

pub(crate) struct Draco(Mesh);

impl Draco {
    pub(crate) fn decode(bytes: &[u8], claim: &Claim) -> Result<Self> {
        const GEOMETRY_TYPE: usize = 7;
        let mut limits = DecodeLimits::default();
        limits.max_points = MAX_VERTICES as u64;
        limits.max_faces = MAX_INDICES as u64 / 3;
        // Its size is known only afterwards, so it is kept to what the budget could spare meanwhile.
        limits.max_decoded_bytes = (claim.most() / 8).min(512 << 20) as _;
        let (mut buffer, mut mesh) = (DecoderBuffer::new(bytes).with_limits(limits), Mesh::new());
        let decoded = match bytes.get(GEOMETRY_TYPE) {
            Some(0) => PointCloudDecoder::new().decode(&mut buffer, &mut mesh),
            _ => MeshDecoder::new().decode(&mut buffer, &mut mesh),
        };
        decoded.map_err(|error| invalid!("bad Draco data: {error}"))?;
        claim.grow(mesh.num_points() * 32 + mesh.faces().len() * 24)?;
        Ok(Self(mesh))
    }

    pub(crate) fn indices(&self) -> Vec<u32> {
        self.0.faces().iter().flatten().map(|point| point.0).collect()
    }

    pub(crate) fn attribute(&self, id: u32, name: &str, claim: &Claim) -> Result<Elements<'static>> {
        let attribute = self.0.attribute_by_unique_id(id).ok_or_else(|| invalid!("the Draco data lacks {name}"))?;
        let component = match attribute.data_type() {
            DataType::Int8 => Component::I8,
            DataType::Int16 => Component::I16,
            DataType::Uint16 => Component::U16,
            DataType::Int32 => Component::I32,
            DataType::Uint32 => Component::U32,
            DataType::Int64 => Component::I64,
            DataType::Uint64 => Component::U64,
            DataType::Float32 => Component::F32,
            DataType::Float64 => Component::F64,
            _ => Component::U8,
        };
        let (width, count) = (usize::from(attribute.num_components()), self.0.num_points());
        ensure!((1..=16).contains(&width), "the Draco data gives {name} {width} components");
        let (size, stride) = (width * component.size(), attribute.byte_stride() as usize);
        claim.grow(count * size)?;
        let mut bytes = Vec::with_capacity(count * size);
        for point in 0..count as u32 {
            let start = (attribute.mapped_index(PointIndex(point)).0 as usize).saturating_mul(stride);
            let value = attribute.buffer().data().get(start..).and_then(|rest| rest.get(..size));
            bytes.extend_from_slice(value.ok_or_else(|| invalid!("the Draco data has too little of {name}"))?);
        }
        Elements::new(bytes, None, component, width, count)
    }
}
