//! Implicit tiling.

use glam::{DMat4, DVec3};
use serde_json::{Value, json};

use crate::support::asset::{Asset, card};
use crate::support::earth::{ecef, frame};
use crate::support::fixtures::{Files, file, tileset_with};
use crate::support::mock::Mock;
use crate::support::service::Service;
use crate::support::stage::*;
use crate::support::subtrees::*;
use crate::support::*;

const LEAVES: [Cell; 4] = [[4, 1, 2, 0], [4, 14, 3, 0], [4, 5, 12, 0], [2, 2, 2, 0]];

fn sparse_quadtree(subtree_levels: u32) -> Tree {
    Tree { is_octree: false, subtree_levels, contents: LEAVES.into() }
}

/// The roots here reach 64 m each way.
fn cube() -> Value {
    json!({"boundingVolume": {"box": [0, 0, 0, 64, 0, 0, 0, 64, 0, 0, 0, 64]}})
}

fn middle([level, x, y, _]: Cell) -> Spot {
    [x, y].map(|index| ((2 * index as i32 + 1) << (6 - level)) - 64)
}

fn mark(cell: Cell) -> Vec<u8> {
    card(middle(cell), 3, RED).glb()
}

/// The contents and subtrees that a pick at one spot fetches, which shows where the tiles' bounds are.
async fn fetched(service: &Service, mut files: Files, tileset: &Value, camera: Value, spot: Spot) -> [Vec<String>; 2] {
    files.push(file("tileset.json", tileset.to_string()));
    let mock = Mock::start(&files).await;
    let scene = staged(&json!({"type": "tileset", "url": mock.url("tileset.json")}));
    let camera = merged(camera, json!({"frustum": {"type": "orthographic", "width": 161}}));
    service.hits(merged(scene, json!({"camera": camera})), &[spot]).await;
    let mut requests = mock.requests();
    requests.sort();
    [".glb", ".subtree"]
        .map(|ending| requests.iter().filter_map(|path| Some(path.strip_suffix(ending)?.into())).collect())
}

#[tokio::test]
async fn a_sparse_quadtree_is_the_same_however_it_is_cut_into_subtrees() {
    let service = Service::start();
    for subtree_levels in [1, 2, 3, 5, 6] {
        let tree = sparse_quadtree(subtree_levels);
        service.write_all(&tree.files(mark));
        for scene in in_every_view(staged(&service.tileset(&staged_tileset(tree.root(cube()))))) {
            let picture = service.picture(scene).await;
            assert_spots(&picture, &LEAVES.map(|cell| (middle(cell), RED)));
        }
    }
}

#[tokio::test]
async fn only_the_branch_in_sight_is_fetched() {
    let (service, tree) = (Service::start(), sparse_quadtree(2));
    let found =
        fetched(&service, tree.files(mark), &staged_tileset(tree.root(cube())), json!({}), middle(LEAVES[1])).await;
    assert_eq!(found, [vec!["4-14-3-0"], vec!["0-0-0-0", "2-3-0-0", "4-14-3-0"]]);
}

#[tokio::test]
async fn the_error_halves_at_each_level_and_finer_tiles_replace_or_add() {
    let service = Service::start();
    let tree = Tree { is_octree: false, subtree_levels: 2, contents: vec![[0; 4], [1, 0, 0, 0], [2, 0, 0, 0]] };
    service.write_all(&tree.files(|cell| card(middle(cell), 3, [RED, GREEN, BLUE][cell[0] as usize]).glb()));
    for (refine, maximum, expected) in [
        ("REPLACE", 41, [true, false, false]),
        ("REPLACE", 39, [false, true, false]),
        ("REPLACE", 21, [false, true, false]),
        ("REPLACE", 19, [false, false, true]),
        ("ADD", 21, [true, true, false]),
        ("ADD", 19, [true; 3]),
    ] {
        let root = merged(tree.root(cube()), json!({"geometricError": 40, "refine": refine}));
        let object = merged(service.tileset(&staged_tileset(root)), json!({"maximumScreenSpaceError": maximum}));
        let picture = service
            .picture(merged(staged(&object), json!({"mode": "2d", "camera": {"position": [STAGE[0], STAGE[1], 161]}})))
            .await;
        assert_eq!([RED, GREEN, BLUE].map(|color| count(&picture, color) > 0), expected, "{refine} at {maximum}");
    }
}

#[tokio::test]
async fn an_octree_divides_heights_too() {
    let service = Service::start();
    let tree = Tree { is_octree: true, subtree_levels: 2, contents: vec![[3, 4, 1, 4], [3, 4, 1, 6], [3, 1, 4, 6]] };
    let from_the_south = json!({"position": null, "target": STAGE, "range": 300, "pitch": 0});
    for (spot, expected) in [([8, 8], "3-4-1-4"), ([8, 40], "3-4-1-6"), ([-40, 40], "3-1-4-6")] {
        let [contents, _] =
            fetched(&service, tree.files(mark), &staged_tileset(tree.root(cube())), from_the_south.clone(), spot).await;
        assert_eq!(contents, [expected]);
    }
}

#[tokio::test]
async fn regions_are_divided_also_across_the_antimeridian() {
    let (service, tree) = (Service::start(), sparse_quadtree(2));
    for place in [STAGE, [180.0, -20.0, 10.0]] {
        let root = tree.root(json!({"boundingVolume": region_near(place, [[-64; 2], [64; 2]], [0.0, 20.0])}));
        for cell in LEAVES {
            let tileset = tileset_with(frame(place), root.clone());
            let [contents, _] = fetched(&service, tree.files(mark), &tileset, camera_over(place), middle(cell)).await;
            assert_eq!(contents, [name_of(cell)], "{place:?}");
        }
    }
}

#[tokio::test]
async fn s2_cells_are_divided_on_faces_of_either_hand() {
    const LEVEL: u32 = 17;
    let service = Service::start();
    let direction = |[longitude, latitude, _]: [f64; 3]| {
        let (longitude, latitude) = (longitude.to_radians(), latitude.to_radians());
        DVec3::new(longitude.cos(), longitude.sin(), latitude.tan())
    };
    let (north, east) = (direction(STAGE), direction([100.0, -20.0, 10.0]));
    for (place, token, face_coordinates) in [
        (STAGE, "5", [-north.x / north.z, -north.y / north.z]),
        ([100.0, -20.0, 10.0], "3", [-east.x / east.y, east.z / east.y]),
    ] {
        let [i, j] = face_coordinates.map(|u| {
            let s = 0.5 + ((1.0 + 3.0 * u.abs()).sqrt() - 1.0).copysign(u) / 2.0;
            (s * f64::from(1 << LEVEL)) as u32
        });
        let contents = vec![[LEVEL, i, j, 0], [LEVEL, j, i, 0], [LEVEL, i + 3, j, 0], [LEVEL, i, j - 3, 0]];
        let tree = Tree { is_octree: false, subtree_levels: 4, contents };
        let cell = json!({"3DTILES_bounding_volume_S2": {"token": token, "minimumHeight": 0, "maximumHeight": 20}});
        let tileset =
            tileset_with(frame(place), tree.root(json!({"boundingVolume": {"box": null, "extensions": cell}})));
        let [contents, _] = fetched(&service, tree.files(|_| mark([0; 4])), &tileset, camera_over(place), [0, 0]).await;
        assert_eq!(contents, [name_of([LEVEL, i, j, 0])]);
    }
}

#[tokio::test]
async fn json_subtrees_and_several_contents_and_the_drafts_names() {
    let service = Service::start();
    let tree = Tree { is_octree: false, subtree_levels: 2, contents: vec![[1, 1, 0, 0]] };
    service.write_all(&[
        file("bits.bin", [0b00101, 0b00100]),
        file("a-1-1-0.glb", card([20, -20], 3, RED).glb()),
        file("b-1-1-0.glb", card([40, -20], 3, GREEN).glb()),
    ]);
    let contents = json!([{"uri": "a-{level}-{x}-{y}.glb"}, {"uri": "b-{level}-{x}-{y}.glb"}, {"uri": "absent"}]);
    let root = merged(tree.root(cube()), json!({"content": null}));
    let draft_tiling = merged(root["implicitTiling"].clone(), json!({"availableLevels": null, "maximumLevel": 1}));
    let extensions =
        json!({"3DTILES_implicit_tiling": draft_tiling, "3DTILES_multiple_contents": {"content": contents}});
    for (stream, members) in [
        ("bitstream", json!({"contents": contents})),
        ("bufferView", json!({"implicitTiling": null, "extensions": extensions})),
    ] {
        let available = json!({"contentAvailability": [{stream: 1}, {stream: 1}, {"constant": 0}]});
        let subtree = json!({
            "buffers": [{"uri": "bits.bin", "byteLength": 2}],
            "bufferViews": [{"buffer": 0, "byteLength": 1}, {"buffer": 0, "byteOffset": 1, "byteLength": 1}],
            "tileAvailability": {stream: 0},
            "childSubtreeAvailability": {"constant": 0},
        });
        let available = if stream == "bitstream" {
            available
        } else {
            json!({"extensions": {"3DTILES_multiple_contents": available}})
        };
        service.write("0-0-0-0.subtree", merged(subtree, available).to_string());
        let picture = service.show(&service.tileset(&staged_tileset(merged(root.clone(), members))), json!({})).await;
        assert_spots(&picture, &[([20, -20], RED), ([40, -20], GREEN)]);
    }
}

/// A root and its south-eastern and north-western children. Its tiles have one property, of doubles.
fn with_tile_property(class: Value, values: &[f64], volume: Value) -> (Files, Value) {
    let tree = Tree { is_octree: false, subtree_levels: 2, contents: vec![[1, 1, 0, 0], [1, 0, 1, 0]] };
    let mut subtree: Asset = tree.subtrees().remove(0).1;
    let tables = json!([
        {"class": "tile", "count": 3, "properties": {"value": {"values": subtree.view(values)}}},
        {"class": "named", "count": 2, "properties": {"n": {"values": subtree.view(&[7u8, 8])}}},
    ]);
    let own = json!({"class": "named", "properties": {"n": 9}});
    let subtree = subtree
        .with(json!({"propertyTables": tables, "tileMetadata": 0, "contentMetadata": [1], "subtreeMetadata": own}));
    let mut files = tree.files(mark);
    files[0].1 = subtree_file(&subtree);
    let classes = json!({
        "tile": {"properties": {"value": merged(json!({"type": "SCALAR", "componentType": "FLOAT64"}), class)}},
        "named": {"properties": {"n": {"type": "SCALAR", "componentType": "UINT8"}}},
    });
    (files, merged(staged_tileset(tree.root(volume)), json!({"schema": {"id": "s", "classes": classes}})))
}

#[tokio::test]
async fn metadata_has_a_row_for_each_tile_and_content_that_exists() {
    let service = Service::start();
    let (files, tileset) = with_tile_property(json!({}), &[0.5, 1.5, 2.5], cube());
    service.write_all(&files);
    let expected = |value: f64, n: u8| json!({"content": {"n": n}, "tile": {"value": value}, "subtree": {"n": 9}});
    let found = service.picked(staged(&service.tileset(&tileset)), "metadata", &[[32, -32], [-32, 32]]).await;
    assert_eq!(found, json!([expected(1.5, 7), expected(2.5, 8)]));
}

#[tokio::test]
async fn semantics_take_the_place_of_implied_bounds_and_errors() {
    let service = Service::start();
    let region = |corners| region_near(STAGE, corners, [0.0, 20.0]);
    let numbers = |volume: Value| serde_json::from_value::<Vec<f64>>(volume["region"].clone()).unwrap();
    let boxed = |x: f64, half: f64| vec![x, -x, 0.0, half, 0.0, 0.0, 0.0, half, 0.0, 0.0, 0.0, half];
    let (ground, whole) =
        (json!({"boundingVolume": region([[-64; 2], [64; 2]])}), numbers(region([[-64; 2], [64; 2]])));
    for (semantic, rows, volume) in [
        ("TILE_BOUNDING_BOX", [boxed(0.0, 64.0), boxed(32.0, 4.0), boxed(-32.0, 4.0)], cube()),
        (
            "TILE_BOUNDING_SPHERE",
            [[0.0, 0.0, 0.0, 99.0], [32.0, -32.0, 0.0, 5.0], [-32.0, 32.0, 0.0, 5.0]].map(Vec::from),
            cube(),
        ),
        (
            "TILE_BOUNDING_REGION",
            [whole.clone(), numbers(region([[28, -36], [36, -28]])), numbers(region([[-36, 28], [-28, 36]]))],
            ground.clone(),
        ),
    ] {
        let class = json!({"semantic": semantic, "array": true, "count": rows[0].len()});
        let (files, tileset) = with_tile_property(class, &rows.concat(), volume);
        assert_eq!(
            fetched(&service, files.clone(), &tileset, json!({}), [32, -32]).await[0],
            ["1-1-0-0"],
            "{semantic}"
        );
        assert!(fetched(&service, files, &tileset, json!({}), [50, -10]).await[0].is_empty(), "{semantic}");
    }

    let from_the_south = json!({"position": null, "target": STAGE, "range": 300, "pitch": 0});
    for (semantic, height, [within, beyond]) in
        [("TILE_MINIMUM_HEIGHT", 12.0, [6, -6]), ("TILE_MAXIMUM_HEIGHT", 8.0, [-6, 6])]
    {
        let (files, tileset) = with_tile_property(json!({"semantic": semantic}), &[height; 3], ground.clone());
        assert_eq!(
            fetched(&service, files.clone(), &tileset, from_the_south.clone(), [32, within]).await[0],
            ["1-1-0-0"]
        );
        assert!(
            fetched(&service, files, &tileset, from_the_south.clone(), [32, beyond]).await[0].is_empty(),
            "{semantic}"
        );
    }

    for (error, contents) in [(15.0, 0), (17.0, 1)] {
        let (files, tileset) =
            with_tile_property(json!({"semantic": "TILE_GEOMETRIC_ERROR"}), &[error, 0.0, 0.0], cube());
        assert_eq!(fetched(&service, files, &tileset, json!({}), [32, -32]).await[0].len(), contents);
    }
}

#[tokio::test]
async fn a_missing_or_short_subtree_is_named() {
    let (service, tree) = (Service::start(), sparse_quadtree(2));
    let tileset = tileset_with(DMat4::from_translation(ecef(STAGE)), tree.root(cube()));
    let scene = staged(&service.tileset(&tileset));
    service.render(scene.clone()).await.assert_problem(422, &["0-0-0-0.subtree", "not found"]);
    let mut subtree = tree.subtrees().remove(0).1;
    subtree.document["bufferViews"][0]["byteLength"] = 1.into();
    service.write("0-0-0-0.subtree", subtree_file(&subtree));
    service.render(scene).await.assert_problem(422, &["0-0-0-0.subtree", "childSubtreeAvailability", "16 bits"]);
}
