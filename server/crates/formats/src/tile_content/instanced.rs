//! i3dm: one glTF, drawn in many places.

use std::sync::Arc;

use bytes::Bytes;
use farglobe_geo::Body;
use farglobe_memory::Claim;
use glam::{DAffine3, DMat3, DVec3};

use super::{Piece, Unbuilt, feature_table};
use crate::elements::Component;
use crate::model::FeaturesBuilder;
use crate::reader::{Reader, text};
use crate::{Gltf, Instance, Instances, Result, ensure, invalid};

pub(super) fn read(bytes: &Bytes, claim: &Claim) -> Result<Piece> {
    let mut reader = Reader::at(bytes, 12);
    let (lengths, format) = (reader.read()?, reader.read::<u32>()?);
    let (table, batch) = feature_table::tables(&mut reader, lengths, claim)?;
    let count =
        table.length("INSTANCES_LENGTH")?.ok_or_else(|| invalid!("the feature table has no INSTANCES_LENGTH"))?;
    let (positions, origin) = table.positions(count)?;
    let ups = table.directions("NORMAL_UP", "_OCT32P", Component::U16, count)?;
    let rights = table.directions("NORMAL_RIGHT", "_OCT32P", Component::U16, count)?;
    ensure!(ups.is_some() == rights.is_some(), "the feature table has only one of NORMAL_UP and NORMAL_RIGHT");
    let scales = table.column("SCALE", Component::F32, 1, count)?;
    let stretches = table.column("SCALE_NON_UNIFORM", Component::F32, 3, count)?;
    let ids = table.column("BATCH_ID", Component::U16, 1, count)?;
    let is_upright = table.is_set("EAST_NORTH_UP");

    claim.grow(count * size_of::<Instance>())?;
    let mut features = FeaturesBuilder::new(claim);
    let rows = ids.as_ref().map_or(count, |ids| (0..count).map(|i| ids.whole(i) as usize + 1).max().unwrap_or(0));
    let properties = features.add_table(batch.read(rows, None)?);
    let instance = |i: usize| {
        let position = origin + DVec3::from(positions.get(i));
        let rotation = match ups.as_ref().zip(rights.as_ref()) {
            Some((ups, rights)) => {
                let (right, up) = (DVec3::from(rights.get(i)), DVec3::from(ups.get(i)));
                DMat3::from_cols(right, up, right.cross(up).normalize_or_zero())
            }
            None if is_upright && position != DVec3::ZERO => {
                let body = Body::under(position);
                body.globe().world_from_local(body.place_at(position))
            }
            None => DMat3::IDENTITY,
        };
        let scale = scales.as_ref().map_or(1.0, |scales| scales.get::<1>(i)[0])
            * stretches.as_ref().map_or(DVec3::ONE, |stretches| stretches.get(i).into());
        let transform = DAffine3::from_mat3_translation(rotation * DMat3::from_diagonal(scale), position);
        ensure!(transform.is_finite(), "instance {i} has a position, direction or scale that is not a finite number");
        let id = ids.as_ref().map_or(i as u32, |ids| ids.whole(i));
        Ok(Instance { transform, slot: features.slot(Some(properties), id)? })
    };
    let copies = (0..count).map(instance).collect::<Result<_>>()?;
    let model = match format {
        // Only the tile's length says where a URI ends.
        0 => Unbuilt::Uri(text(reader.take(Reader::at(bytes, 8).length()?.saturating_sub(reader.position))?).into()),
        1 => Unbuilt::Gltf(Box::new(Gltf::from_glb(&bytes.slice(reader.position..), claim)?)),
        _ => return Err(invalid!("gltfFormat is {format}, not 0 or 1")),
    };
    Ok(Piece { model, instances: Some(Instances { copies, features: Arc::new(features.finish()) }) })
}
