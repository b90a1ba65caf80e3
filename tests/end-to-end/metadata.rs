//! What a pick says of features, and of the tiles that they are in.

use serde_json::{Value, json};

use crate::support::asset::{Asset, UVS, card};
use crate::support::fixtures::{png, tile};
use crate::support::service::Service;
use crate::support::stage::*;
use crate::support::tiles::*;
use crate::support::*;

const ROW: [Spot; 3] = [[-30, 0], [0, 0], [30, 0]];
const QUARTERS: [Spot; 4] = [[-15, 15], [15, 15], [-15, -15], [15, -15]];

/// Three white squares, whose attribute `name` has these values. Each primitive has `extensions`.
fn row_of_features(asset: &mut Asset, name: &str, values: [u16; 3], extensions: Value) {
    for (spot, value) in ROW.into_iter().zip(values) {
        let members = json!({"attributes": {name: asset.scalars(&[value; 4])}, "extensions": extensions});
        let square = merged(asset.card(spot, 10, WHITE), members);
        asset.show(square, json!({}));
    }
}

/// `EXT_structural_metadata` with a table of two rows.
fn with_table(mut asset: Asset) -> Asset {
    let class = json!({
        "name": {"type": "STRING"},
        "serial": {"type": "SCALAR", "componentType": "UINT64"},
        "debt": {"type": "SCALAR", "componentType": "INT64"},
        "floors": {"type": "SCALAR", "componentType": "UINT8", "noData": 255},
        "use": {"type": "ENUM", "enumType": "use"},
        "owner": {"type": "STRING", "default": "nobody"},
    });
    let columns = json!({
        "name": {"values": asset.view("東京タワーZürich 🏠".as_bytes()), "stringOffsets": asset.view(&[0u32, 15, 27])},
        "serial": {"values": asset.view(&[u64::MAX, (1 << 53) + 1])},
        "debt": {"values": asset.view(&[i64::MIN, -1])},
        "floors": {"values": asset.view(&[255u8, 4])},
        "use": {"values": asset.view(&[7u16, 2])},
    });
    let enums = json!({"use": {"values": [{"name": "home", "value": 2}, {"name": "mast", "value": 7}]}});
    let schema = json!({"id": "s", "classes": {"building": {"properties": class}}, "enums": enums});
    let tables = json!([{"class": "building", "count": 2, "properties": columns}]);
    asset.with(json!({"extensions": {"EXT_structural_metadata": {"schema": schema, "propertyTables": tables}}}))
}

fn rows() -> [Value; 2] {
    [
        json!({"name": "東京タワー", "serial": "18446744073709551615", "debt": "-9223372036854775808", "use": "mast", "owner": "nobody"}),
        json!({"name": "Zürich 🏠", "serial": "9007199254740993", "debt": "-1", "floors": 4, "use": "home", "owner": "nobody"}),
    ]
}

fn homes_red() -> Value {
    json!({"style": {"color": "${use} === 'home' ? color('red') : color('blue')"}})
}

fn first_set() -> Value {
    json!({"featureIds": [{"featureCount": 2, "attribute": 0, "propertyTable": 0, "nullFeatureId": 9}]})
}

#[tokio::test]
async fn features_of_vertices_and_of_instances_have_their_rows_intact() {
    let service = Service::start();
    let mut meshes = Asset::default();
    row_of_features(&mut meshes, "_FEATURE_ID_0", [1, 9, 0], json!({"EXT_mesh_features": first_set()}));
    let mut copies = card([0, 0], 10, WHITE);
    let places = copies.vectors(&ROW.map(|[x, _]| [x as f32, 0.0, 0.0]));
    let attributes = json!({"TRANSLATION": places, "_FEATURE_ID_0": copies.scalars(&[1f32, 9.0, 0.0])});
    copies.document["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}, "EXT_instance_features": first_set()});
    for asset in [meshes, copies].map(with_table) {
        for object in [service.lone_tile(asset.glb()), service.model(&asset)] {
            let [tower, home] = rows();
            for scene in in_every_view(staged(&object)) {
                assert_eq!(service.picked(scene, "properties", &ROW).await, json!([home, null, tower]));
            }
            assert_eq!(service.picked(staged(&object), "featureId", &ROW).await, json!([1, null, 0]));
            assert_eq!(service.picked(staged(&object), "object", &ROW).await, json!(["it", "it", "it"]));
            assert_spots(&service.show(&object, homes_red()).await, &[(ROW[0], RED), (ROW[1], WHITE), (ROW[2], BLUE)]);
        }
    }
}

#[tokio::test]
async fn a_texture_can_hold_feature_ids_and_a_schema_can_be_elsewhere() {
    let service = Service::start();
    let mut asset = card([0, 0], 30, WHITE);
    let ids = asset.texture(&png(2, |x, y| {
        [[[9, 1, 0, 255], [9, 0, 0, 255]], [[9, 9, 0, 255], [9, 44, 1, 255]]][y as usize][x as usize]
    }));
    let set = json!({"featureCount": 3, "texture": {"index": ids, "channels": [1, 2]}, "propertyTable": 0, "nullFeatureId": 9});
    asset.document["meshes"][0]["primitives"][0]["extensions"] = json!({"EXT_mesh_features": {"featureIds": [set]}});
    let mut asset = with_table(asset);
    let extension = asset.document["extensions"]["EXT_structural_metadata"].as_object_mut().unwrap();
    let schema = extension.remove("schema").unwrap();
    extension.insert("schemaUri".into(), service.keep(schema.to_string()).into());
    let object = service.lone_tile(asset.glb());
    assert_eq!(service.picked(staged(&object), "featureId", &QUARTERS).await, json!([1, 0, null, 300]));
    assert_eq!(service.picked(staged(&object), "properties", &QUARTERS[..2]).await, json!([rows()[1], rows()[0]]));
    let picture = service.show(&object, homes_red()).await;
    assert_spots(&picture, &[(QUARTERS[0], RED), (QUARTERS[1], BLUE), (QUARTERS[2], WHITE)]);
    let hidden = staged(&merged(object, json!({"style": {"show": "${use} !== 'home'"}})));
    assert_eq!(service.picked(hidden, "object", &QUARTERS[..2]).await, json!([null, "it"]));
}

#[tokio::test]
async fn property_attributes_are_picked_and_styled() {
    let service = Service::start();
    let uses = json!({"EXT_structural_metadata": {"propertyAttributes": [0]}});
    let mut meshes = Asset::default();
    row_of_features(&mut meshes, "_HEAT", [0, 65535, 13107], uses.clone());
    let mut cloud = Asset::default();
    let places = cloud.vectors(&ROW.map(|[x, _]| [x as f32, 0.0, 0.0]));
    let attributes = json!({"POSITION": places, "_HEAT": cloud.fractions(&[[0u16], [65535], [13107]])});
    let backwards = cloud.scalars(&[2u8, 1, 0]);
    cloud.show(json!({"mode": 0, "attributes": attributes, "indices": backwards, "extensions": uses}), json!({}));
    let class =
        json!({"heat": {"type": "SCALAR", "componentType": "UINT16", "normalized": true, "offset": 99, "scale": 50}});
    let metadata = json!({
        "schema": {"id": "s", "classes": {"c": {"properties": class}}},
        "propertyAttributes": [{"class": "c", "properties": {"heat": {"attribute": "_HEAT", "offset": -9.5}}}],
    });
    for asset in [meshes, cloud] {
        let object = service.lone_tile(asset.with(json!({"extensions": {"EXT_structural_metadata": metadata}})).glb());
        assert_eq!(
            service.picked(staged(&object), "properties", &ROW).await,
            json!([{"heat": -9.5}, {"heat": 40.5}, {"heat": 0.5}])
        );
        let style = json!({"color": "${heat} > 0 ? color('red') : color('blue')", "show": "${heat} < 40"});
        let picture = service.show(&object, json!({"style": style, "color": "magenta"})).await;
        assert_spots(&picture, &[(ROW[0], BLUE), (ROW[1], WHITE), (ROW[2], RED)]);
    }
}

#[tokio::test]
async fn property_textures_are_read_where_the_pick_lands() {
    let service = Service::start();
    let mut asset = card([0, 0], 30, RED);
    let texture = asset.texture(&png(2, |x, y| [(x + 2 * y) as u8, 1, 51 * y as u8, 0]));
    let mirrored = asset.vectors(&UVS.map(|[u, v]| [1.0 - u, v]));
    let members = json!({"attributes": {"TEXCOORD_1": mirrored}, "extensions": {"EXT_structural_metadata": {"propertyTextures": [0]}}});
    json_patch::merge(&mut asset.document["meshes"][0]["primitives"][0], &members);
    let class = json!({
        "wide": {"type": "SCALAR", "componentType": "UINT16"},
        "pair": {"type": "VEC2", "componentType": "UINT8"},
        "share": {"type": "SCALAR", "componentType": "UINT8", "normalized": true},
    });
    let maps = json!({
        "wide": {"index": texture, "channels": [0, 1]},
        "pair": {"index": texture, "channels": [1, 0], "texCoord": 1},
        "share": {"index": texture, "channels": [2], "extensions": {"KHR_texture_transform": {"offset": [0, 0.5]}}},
    });
    let metadata = json!({"schema": {"id": "s", "classes": {"c": {"properties": class}}}, "propertyTextures": [{"class": "c", "properties": maps}]});
    let object = service.model(&asset.with(json!({"extensions": {"EXT_structural_metadata": metadata}})));
    let expected = json!([{"wide": 256, "pair": [1, 1], "share": 0.2}, {"wide": 259, "pair": [1, 2], "share": 0}]);
    let mut found = service.picked(staged(&object), "properties", &[QUARTERS[0], QUARTERS[3]]).await;
    found[1]["share"] = (found[1]["share"].as_f64().unwrap() as i64).into();
    assert_eq!(found, expected);
}

#[tokio::test]
async fn the_draft_ext_feature_metadata_is_read() {
    let service = Service::start();
    let of = |ids: Value| json!([{"featureTable": "houses", "featureIds": ids}]);
    let mut by_attribute = Asset::default();
    let extension = json!({"featureIdAttributes": of(json!({"attribute": "_FEATURE_ID_0"}))});
    row_of_features(&mut by_attribute, "_FEATURE_ID_0", [0, 0, 1], json!({"EXT_feature_metadata": extension}));
    let mut by_texture = card([0, 0], 40, WHITE);
    let texture = json!({"index": by_texture.texture(&png(2, |x, _| [7, 7, x as u8, 255]))});
    by_texture.document["meshes"][0]["primitives"][0]["extensions"] =
        json!({"EXT_feature_metadata": {"featureIdTextures": of(json!({"texture": texture, "channels": "b"}))}});
    let mut implied = card([0, 0], 10, WHITE);
    let attributes = json!({"TRANSLATION": implied.vectors(&ROW.map(|[x, _]| [x as f32, 0.0, 0.0]))});
    let extensions = json!({"EXT_feature_metadata": {"featureIdAttributes": of(json!({"constant": 0, "divisor": 2}))}});
    implied.document["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": attributes, "extensions": extensions}});
    for mut asset in [by_attribute, by_texture, implied] {
        let columns = json!({
            "height": {"bufferView": asset.view(&[1.5f32, 2.5])},
            "name": {"bufferView": asset.view(b"abc"), "stringOffsetBufferView": asset.view(&[0u8, 1, 3]), "offsetType": "UINT8"},
        });
        let metadata = json!({
            "schema": {"classes": {"house": {"properties": {"height": {"type": "FLOAT32"}, "name": {"type": "STRING"}}}}},
            "featureTables": {"houses": {"class": "house", "count": 2, "properties": columns}},
        });
        let object = service.lone_tile(asset.with(json!({"extensions": {"EXT_feature_metadata": metadata}})).glb());
        let expected = json!([{"height": 1.5, "name": "a"}, {"height": 2.5, "name": "bc"}]);
        assert_eq!(service.picked(staged(&object), "properties", &[ROW[0], ROW[2]]).await, expected);
    }
}

#[tokio::test]
async fn a_batch_table_has_binary_columns_and_a_hierarchy() {
    let service = Service::start();
    let mut asset = Asset::default();
    row_of_features(&mut asset, "_BATCHID", [0, 1, 2], json!({}));
    let classes = json!([
        {"name": "door", "length": 1, "instances": {"lock": [true]}},
        {"name": "wall", "length": 2, "instances": {}},
        {"name": "house", "length": 1, "instances": {"street": ["Rue d'Été"]}},
    ]);
    let hierarchy =
        json!({"classes": classes, "instancesLength": 4, "classIds": [0, 1, 1, 2], "parentIds": [1, 3, 2, 3]});
    let batch = table(json!({"extensions": {"3DTILES_batch_table_hierarchy": hierarchy}})).typed_column(
        "size",
        &[[0.5f64, 1.5], [2.5, 3.5], [4.5, 5.5]],
        json!({"componentType": "DOUBLE", "type": "VEC2"}),
    );
    let object = service.lone_tile(tile_file(b"b3dm", &[], &table(json!({"BATCH_LENGTH": 3})), &batch, &asset.glb()));
    let expected = json!([{"size": [0.5, 1.5], "lock": true, "street": "Rue d'Été"}, {"size": [2.5, 3.5], "street": "Rue d'Été"}, {"size": [4.5, 5.5]}]);
    assert_eq!(service.picked(staged(&object), "properties", &ROW).await, expected);
    let conditions = [
        ["isExactClass('door')", "color('red')"],
        ["isClass('house')", "color('lime')"],
        ["${size}.x > 4", "color('blue')"],
    ];
    let picture = service.show(&object, json!({"style": {"color": {"conditions": conditions}}})).await;
    assert_spots(&picture, &[(ROW[0], RED), (ROW[1], GREEN), (ROW[2], BLUE)]);
}

#[tokio::test]
async fn tilesets_groups_tiles_and_contents_have_metadata_that_styles_inherit() {
    let service = Service::start();
    let class = json!({"paint": {"type": "STRING"}, "serial": {"type": "SCALAR", "componentType": "UINT64", "semantic": "SERIAL"}});
    let schema = service.keep(json!({"id": "s", "classes": {"c": {"properties": class}}}).to_string());
    let painted = |paint: &str| json!({"class": "c", "properties": {"paint": paint}});
    let members = [
        json!({"content": {"group": 1, "metadata": painted("red")}, "metadata": painted("black")}),
        json!({"content": {"group": 1}}),
        json!({}),
    ];
    let children = Vec::from_iter(
        ROW.into_iter().zip(members).map(|(spot, members)| service.tile(card(spot, 10, WHITE).glb(), members)),
    );
    let own = merged(painted("blue"), json!({"properties": {"serial": u64::MAX}}));
    let members = json!({"schemaUri": schema, "metadata": own, "groups": [painted("black"), painted("lime")]});
    let tileset = merged(staged_tileset(tile(None, json!({"geometricError": 999, "children": children}))), members);
    let style = json!({"color": "color(${paint})", "meta": {"large": "${SERIAL} > 1e19", "paint": "${paint}"}});
    let scene = staged(&merged(service.tileset(&tileset), json!({"style": style})));
    assert_spots(&service.picture(scene.clone()).await, &[(ROW[0], RED), (ROW[1], GREEN), (ROW[2], BLUE)]);
    let hits = service.hits(scene, &ROW).await;
    let whole = json!({"paint": "blue", "serial": "18446744073709551615"});
    let all =
        json!({"content": {"paint": "red"}, "tile": {"paint": "black"}, "group": {"paint": "lime"}, "tileset": whole});
    assert_eq!([&hits[0]["metadata"], &hits[2]["metadata"]], [&all, &json!({"tileset": whole})]);
    assert_eq!(hits[1]["meta"], json!({"large": true, "paint": "lime"}));
}
