//! pnts: a point cloud.

use farglobe_memory::Claim;

use super::feature_table::{self, FeatureTable};
use super::{Piece, Unbuilt};
use crate::elements::{Component, Elements};
use crate::model::{Geometry, Ids, ModelBuilder};
use crate::reader::Reader;
use crate::{AlphaMode, Material, Part, Result, Topology, invalid};

/// Of points that have none, as in CesiumJS.
const DARK_GREY: [f64; 4] = [169.0, 169.0, 169.0, 255.0];

pub(super) fn read(bytes: &[u8], max_vertices: usize, claim: &Claim) -> Result<Piece> {
    let mut reader = Reader::at(bytes, 12);
    let lengths = reader.read()?;
    let (table, batch) = feature_table::tables(&mut reader, lengths, claim)?;
    let count = table.length("POINTS_LENGTH")?.ok_or_else(|| invalid!("the feature table has no POINTS_LENGTH"))?;
    let (positions, origin) = table.positions(count)?;
    let colors = colors(&table, count, claim)?;
    let constant = table.global("CONSTANT_RGBA", Component::U8)?.unwrap_or(DARK_GREY);
    let [r, g, b, alpha] = if colors.is_some() { [1.0; 4] } else { constant.map(|channel| channel as f32 / 255.0) };
    let has_alpha = |colors: &Elements| colors.width == 4 && (0..count).any(|i| colors.get::<4>(i)[3] < 1.0);

    let mut builder = ModelBuilder::new(max_vertices, claim);
    builder.materials.push(Material {
        base_color: [r.powf(2.2), g.powf(2.2), b.powf(2.2), alpha],
        metallic: 0.0,
        roughness: 0.9,
        alpha_mode: if alpha < 1.0 || colors.as_ref().is_some_and(has_alpha) {
            AlphaMode::Blend
        } else {
            AlphaMode::Opaque
        },
        ..Material::default()
    });
    let mut geometry = Geometry::new(Topology::Points, positions, 0);
    geometry.normals = table.directions("NORMAL", "_OCT16P", Component::U8, count)?;
    (geometry.colors, geometry.are_colors_linear) = (colors, false);
    match table.column("BATCH_ID", Component::U16, 1, count)? {
        Some(ids) => {
            let rows = table.length("BATCH_LENGTH")?.ok_or_else(|| invalid!("BATCH_ID needs a BATCH_LENGTH"))?;
            let table = Some(builder.features.add_table(batch.read(rows, None)?));
            geometry.ids = Some(Ids { values: Some(ids), table, null: None });
        }
        None => geometry.properties = batch.read(count, table.draco.as_ref())?,
    }
    let primitives = builder.push(geometry)?;
    builder.parts.extend(primitives.map(|primitive| Part {
        primitive,
        node: 0,
        skin: None,
        instances: None,
        has_instance_features: false,
    }));
    let mut model = builder.finish(Default::default());
    (model.offset, model.is_z_up) = (origin, true);
    Ok(Piece { model: Unbuilt::Points(Box::new(model)), instances: None })
}

fn colors<'a>(table: &FeatureTable<'a>, count: usize, claim: &Claim) -> Result<Option<Elements<'a>>> {
    for (name, width) in [("RGBA", 4), ("RGB", 3)] {
        if let Some(colors) = table.column(name, Component::U8, width, count)? {
            return Ok(Some(colors.normalized(true)));
        }
    }
    let Some(packed) = table.column("RGB565", Component::U16, 1, count)? else { return Ok(None) };
    claim.grow(count * 12)?;
    let fields = [(11, 31), (5, 63), (0, 31)];
    let unpack = |i| fields.map(|(shift, most)| (packed.whole(i) >> shift & most) as f32 / most as f32);
    Ok(Some(Elements::computed(count, unpack)))
}
