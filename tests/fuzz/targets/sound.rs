//! Uses a file as the service would, and checks what the renderer takes for granted.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use farglobe_formats::{
    Attribute, Features, Implicit, Instance, MAX_VERTICES, Model, Role, Schema, Subtree, Tile, TileCell, TileContent,
    Tileset, Topology, Unbuilt, UnreadSubtree, UnreadVoxels, VoxelCells, VoxelFile,
};
use farglobe_memory::{Claim, Ledger};
use glam::{DMat4, Vec3};

/// Of long lists, only so many are looked at.
const SAMPLE: usize = 64;

fn claim() -> Claim {
    Ledger::new(64 << 20).claim()
}

/// Whatever a file names holds the file's own bytes.
fn files(names: BTreeSet<String>, bytes: &Bytes) -> HashMap<String, Bytes> {
    names.into_iter().take(8).map(|name| (name, bytes.clone())).collect()
}

/// For a tileset, a tile or glTF.
pub fn content(bytes: &[u8]) -> farglobe_formats::Result<()> {
    let (bytes, claim) = (Bytes::copy_from_slice(bytes), claim());
    let pieces = match TileContent::parse(bytes.clone(), MAX_VERTICES, &claim)? {
        TileContent::Pieces(pieces) => pieces,
        TileContent::Tileset(mut tileset) => {
            tileset.read_metadata(None, &claim)?;
            tile(&tileset, &tileset.root);
            return Ok(());
        }
    };
    for piece in pieces {
        if let Some(instances) = &piece.instances {
            copies(&instances.copies, &instances.features);
            features(&instances.features);
        }
        match piece.model {
            Unbuilt::Gltf(gltf) => {
                let files = files(gltf.references(), &bytes);
                model(gltf.build(&files, MAX_VERTICES, &claim)?);
            }
            Unbuilt::Points(points) => model(*points),
            Unbuilt::Uri(_) => {}
        }
    }
    Ok(())
}

fn tile(tileset: &Tileset, own: &Tile) {
    own.bounds
        .in_ecef(farglobe_geo::Body::Earth, &DMat4::IDENTITY, own.transform().unwrap_or(&DMat4::IDENTITY))
        .sphere();
    let links = own.contents.iter().flat_map(|link| [link.metadata(), tileset.group_of(link)]);
    links.chain([own.metadata(), tileset.metadata()]).flatten().for_each(|entity| drop(entity.properties()));
    own.children.iter().for_each(|child| tile(tileset, child));
}

fn copies(copies: &[Instance], features: &Features) {
    assert!(copies.iter().all(|copy| copy.transform.is_finite() && copy.slot < features.slot_count()));
}

fn features(features: &Features) {
    assert!(features.slot_count() <= 1 << 24, "slots travel as floats");
    let slots = 0..features.slot_count();
    for feature in slots.clone().take(SAMPLE).chain(slots.last()).map(|slot| features.get(slot)) {
        let names = feature.properties().into_iter().flatten().map(|(name, _)| name);
        names.for_each(|name| assert!(feature.get(&name).is_some()));
        let _ = (feature.id(), feature.classes(), feature.position(), feature.color(), feature.normal());
    }
}

fn model(model: Model) {
    let data = model.data.into_source().unwrap();
    let slot_count = model.features.slot_count();
    features(&model.features);
    for image in data.images.iter().flatten() {
        assert_eq!(image.pixels.len(), (image.width * image.height) as usize * image.channels as usize);
    }
    for material in &model.materials {
        assert!(material.maps.iter().flatten().all(|map| map.image < data.images.len()));
        assert!(!material.is_remapped || material.maps.iter().flatten().all(|map| map.mapping.set < 2));
        if let Some(map) = material.maps[Role::Slots as usize] {
            let (texels, _) = data.images[map.image][0].pixels.as_chunks();
            assert!(texels.iter().all(|&texel| u32::from_le_bytes(texel) < slot_count));
        }
    }
    for primitive in &model.primitives {
        let (layout, count) = (primitive.layout, primitive.vertex_count);
        let words = &data.vertices[primitive.first_word as usize..][..count as usize * layout.stride()];
        let indices = &data.indices[primitive.indices.start as usize..primitive.indices.end as usize];
        assert!(count > 0 && indices.iter().all(|&index| index < count));
        assert!(match primitive.topology {
            Topology::Points => indices.is_empty(),
            Topology::Lines => indices.len().is_multiple_of(2),
            Topology::Triangles => indices.len().is_multiple_of(3),
        });
        let material = &model.materials[primitive.material];
        let reads_uvs = material.maps.iter().any(Option::is_some) || material.anisotropy.is_some();
        assert!(layout.has(Attribute::Uv) || !(reads_uvs || primitive.has_property_maps()));
        assert_eq!(layout.has(Attribute::SecondUv), material.is_remapped);
        if let Some(at) = layout.offset(Attribute::Slot) {
            assert!(words.chunks(layout.stride()).all(|vertex| vertex[at] < slot_count));
        }
        assert!(primitive.run.is_none_or(|run| model.features.first_slot(run) + count <= slot_count));
        assert!(
            primitive.first_morph as usize + 2 * primitive.morph_reaches.len() * count as usize <= data.morphs.len()
        );
        for uv in [0.0, 1.0, -7.3, f32::INFINITY, f32::NAN] {
            primitive.properties_at([[uv; 2]; 2]).for_each(drop);
        }
    }
    let playing = |seconds| Arc::new(model.rig.pose(model.rig.animations.iter().map(|animation| (animation, seconds))));
    for pose in [model.rest.clone(), playing(-1.0), playing(0.7), playing(1e9)] {
        for part in model.parts.iter().take(SAMPLE) {
            assert!(
                part.primitive < model.primitives.len() && part.node < pose.transforms.len().min(pose.weights.len())
            );
            assert!(part.skin.is_none_or(|skin| model.rig.joints(skin, &pose).count() > 0));
            part.instances.iter().for_each(|instances| copies(instances, &model.features));
        }
    }
    for (splats, node) in model.splats.iter().take(SAMPLE) {
        assert!(*node < model.rest.transforms.len());
        for (index, splat) in splats.list.iter().enumerate().rev().take(SAMPLE) {
            assert!(splat.position.is_finite() && splat.scale.is_finite());
            assert_eq!(splats.color(index, Vec3::ONE)[3], splat.color[3]);
        }
    }
}

/// Reads it as a subtree of several shapes of tree. It is sound if it suits any.
pub fn subtree(bytes: &[u8]) -> farglobe_formats::Result<()> {
    const SCHEMA: &str = r#"{"classes": {"tile": {"properties": {
        "name": {"type": "STRING"},
        "flags": {"type": "BOOLEAN", "array": true},
        "box": {"type": "SCALAR", "componentType": "FLOAT32", "array": true, "count": 12, "semantic": "TILE_BOUNDING_BOX"},
        "region": {"type": "SCALAR", "componentType": "FLOAT64", "array": true, "semantic": "TILE_BOUNDING_REGION"},
        "cell": {"type": "SCALAR", "componentType": "UINT64", "semantic": "TILE_BOUNDING_S2_CELL"},
        "top": {"type": "SCALAR", "componentType": "FLOAT32", "semantic": "TILE_MAXIMUM_HEIGHT"}}}}}"#;
    const S2: &str =
        r#"{"extensions": {"3DTILES_bounding_volume_S2": {"token": "1", "minimumHeight": 0, "maximumHeight": 9}}}"#;
    let (bytes, claim) = (Bytes::copy_from_slice(bytes), claim());
    let (unread, schema) = (UnreadSubtree::parse(&bytes, &claim)?, Schema::parse(SCHEMA.as_bytes(), &claim)?);
    let shapes = [
        ("QUADTREE", 2, r#"{"region": [3, 0, -3, 1, 0, 9]}"#),
        ("QUADTREE", 3, S2),
        ("OCTREE", 3, r#"{"box": [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1]}"#),
        ("OCTREE", 20, S2),
    ];
    let outcomes = shapes.map(|(scheme, levels, volume)| {
        let tiling = format!(
            r#"{{"subdivisionScheme": "{scheme}", "subtreeLevels": {levels}, "availableLevels": 48, "subtrees": {{"uri": "s"}}}}"#
        );
        let root = format!(r#"{{"boundingVolume": {volume}, "contents": [{{"uri": "a"}}, {{"uri": "b"}}], "implicitTiling": {tiling}}}"#);
        let root: Tile = farglobe_formats::json(root.as_bytes()).unwrap();
        let implicit = root.implicit().unwrap();
        let subtree = unread.read(implicit, &schema, &files(unread.references(), &bytes), &claim)?;
        descend(implicit, &root, &subtree);
        Ok(())
    });
    outcomes.into_iter().reduce(Result::or).unwrap()
}

/// The one subtree stands for all those below it.
fn descend(implicit: &Implicit, root: &Tile, subtree: &Subtree) {
    let mut cells = Vec::from_iter(subtree.has_root().then(TileCell::default));
    for _ in 0..SAMPLE {
        let Some(cell) = cells.pop() else { return };
        let tile = implicit.tile(root, Some(subtree), cell);
        let entities =
            tile.contents.iter().map(|link| link.metadata()).chain([tile.metadata(), subtree.metadata.as_ref()]);
        entities.flatten().for_each(|entity| drop(entity.properties()));
        cells.extend(implicit.children(subtree, cell));
    }
}

/// For a voxel set or an .npy file.
pub fn voxel_file(bytes: &[u8]) -> farglobe_formats::Result<()> {
    match VoxelFile::parse(bytes, &claim())? {
        VoxelFile::Grid(grid) => cells(&grid),
        VoxelFile::Set(set) => {
            let set = set.complete(None)?;
            assert!(set.shape.extent().min_element() > 0.0 && set.shape.bounds().half_axes.is_finite());
            assert!(!set.property_names().is_empty() && !set.tile_size().contains(&0));
        }
    }
    Ok(())
}

/// It is read as a tile of eight cells, one way with padding.
pub fn voxel_tile(bytes: &[u8]) -> farglobe_formats::Result<()> {
    const SET: &str = r#"{"root": {"boundingVolume": {"box": [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1]},
        "content": {"uri": "a", "extensions": {"3DTILES_content_voxels":
            {"dimensions": [2, 1, 2], "padding": {"before": [0, 1, 0]}, "class": "voxel"}}}},
        "schema": {"enums": {"e": {"values": [{"name": "one", "value": 1}]}}, "classes": {"voxel": {"properties": {
            "a": {"type": "SCALAR", "componentType": "FLOAT32", "scale": 2},
            "b": {"type": "ENUM", "enumType": "e", "default": "one"},
            "c": {"type": "VEC4", "componentType": "UINT8", "normalized": true}}}}}}"#;
    let (bytes, claim) = (Bytes::copy_from_slice(bytes), claim());
    let Ok(VoxelFile::Set(set)) = VoxelFile::parse(SET.as_bytes(), &claim) else { panic!("the set is sound") };
    let unread = UnreadVoxels::parse(&bytes, &claim)?;
    cells(&unread.read(&set, &files(unread.references(), &bytes), &claim)?);
    Ok(())
}

fn cells(cells: &VoxelCells) {
    let count = cells.size().iter().product::<u32>() as usize;
    for name in cells.property_names() {
        let channel = cells.channel(name).unwrap();
        assert_eq!([channel.numbers().count(), channel.colors().count()], [count; 2]);
    }
    cells.properties(cells.size().map(|side| side - 1));
}
