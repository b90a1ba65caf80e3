//! The globe's own effects: exaggeration, ramps and contours, water, translucency, the underside and clipping.

use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::fixtures::*;
use crate::support::mock::Mock;
use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::*;

const LAYER: &str = "layer.json";

/// The eastern hemisphere, all at one height.
fn plateau(service: &Service, height: f64) -> Value {
    service.write_all(&[file(LAYER, layer_json(json!({}))), file("0/1/0.terrain", terrain_tile(|_, _| height, &[]))]);
    json!({"terrain": terrain_at(LAYER)})
}

/// The stage at a metre a pixel, with these members of the globe.
fn with_globe(globe: Value, objects: Value) -> Value {
    merged(from_above(objects), json!({"globe": globe}))
}

/// A scene from straight above in each mode, on Web Mercator, and part of the way through a morph.
fn in_every_mode(scene: Value) -> impl Iterator<Item = Value> {
    let modes = [
        json!({}),
        json!({"mode": "columbus"}),
        json!({"mode": "2d"}),
        json!({"mode": "columbus", "projection": "webMercator"}),
        json!({"morph": {"to": "columbus", "fraction": 0.5}}),
    ];
    modes.into_iter().inspect(|mode| println!("in {mode}")).map(move |mode| merged(scene.clone(), mode))
}

async fn ask(service: &Service, scene: &Value, queries: Value) -> Value {
    service.post("v1/query", &merged(json!({"scene": scene}), queries)).await.expect(200).json()
}

#[track_caller]
fn assert_height(hit: &Value, expected: f64) {
    assert!((position(hit)[2] - expected).abs() < 0.3, "{hit} is not at {expected}");
}

#[tokio::test]
async fn exaggeration_moves_the_ground_and_all_that_stands_on_it() {
    let service = Service::start();
    let objects = json!({
        "hut": merged(block([-40, 0], [20.0, 20.0, 8.0], "blue"), json!({"heightReference": "clampToGround"})),
        "zone": {"type": "rectangle", "coordinates": edges([[30, -10], [50, 10]]), "color": "red"},
    });
    // Far above any real ground, and far below it.
    for (scale, relative, ground) in [(20, 0, 40_000.0), (10, 5000, -25_000.0), (0, 300, 300.0)] {
        let members = json!({
            "verticalExaggeration": scale, "verticalExaggerationRelativeHeight": relative,
            "camera": camera_over([STAGE[0], STAGE[1], ground]),
        });
        let scene = merged(with_globe(plateau(&service, 2000.0), objects.clone()), members);
        for scene in in_every_mode(scene.clone()).filter(|scene| scene["mode"] != "2d") {
            assert_height(&service.hits(scene, &[[0, 0]]).await[0], ground);
        }
        let near = merged(scene.clone(), json!({"camera": {"frustum": null}}));
        assert_spots(&service.picture(near.clone()).await, &[([-40, 0], BLUE), ([0, 0], WHITE), ([40, 0], RED)]);
        assert_height(&service.hits(near, &[[-40, 0]]).await[0], ground + 8.0);
        let ray = json!({"origin": [STAGE[0], STAGE[1], 50_000], "pitch": -90});
        let answers = ask(&service, &scene, json!({"heights": [STAGE], "rays": [ray]})).await;
        assert!((answers["heights"][0].as_f64().unwrap() - ground).abs() < 0.1, "{answers}");
        assert_height(&answers["rays"][0], ground);
    }
    let bare = json!({"verticalExaggeration": 3, "verticalExaggerationRelativeHeight": 100});
    assert_height(&service.hits(merged(from_above(json!({})), bare), &[[9, 9]]).await[0], -200.0);
}

#[tokio::test]
async fn exaggeration_stretches_tilesets_and_leaves_models() {
    let service = Service::start();
    let steps = [square([-30.0, 0.0, 0.0], 10.0), square([30.0, 0.0, 90.0], 10.0)];
    let objects =
        json!({"steps": service.lone_tile(glb(&steps, unlit(RED))), "card": service.model(&card([0, 0], 10, BLUE))});
    let members = json!({"verticalExaggeration": 5, "camera": {"position": [STAGE[0], STAGE[1], 900]}});
    let scene = merged(from_above(objects), members);
    let hits = service.hits(scene.clone(), &[[-30, 0], [30, 0], [0, 0]]).await;
    hits.iter().zip([50.0, 500.0, 10.0]).for_each(|(hit, height)| assert_height(hit, height));
    // From here, its own bounds are out of sight.
    let level = json!({"target": above([30, 0], 490.0), "position": null, "range": 100, "pitch": -10, "frustum": null});
    assert_color(&service.picture(merged(scene, json!({"camera": level}))).await, MIDDLE, RED);
}

/// A slope of 30° that rises to the east, at a metre a pixel. It is 353.05 m high in the middle of the picture.
fn hillside(service: &Service, has_normals: bool) -> Value {
    let (side, slope) = (180.0 / 16_384.0_f64, 30f64.to_radians());
    let mut available = vec![json!([]); 14];
    available.push(json!([{"startX": 16_384, "endX": 16_384, "startY": 8192, "endY": 8192}]));
    // Here ECEF's x is up and its y east, so the normal lies on the octahedron's equator.
    let normal =
        [slope.cos(), -slope.sin()].map(|part| ((part / (slope.cos() + slope.sin()) + 1.0) * 127.5).round() as u8);
    let normals = Vec::from_iter(has_normals.then(|| (1, normal.repeat(33 * 33))));
    let (folder, names) = if has_normals { ("smooth", json!(["octvertexnormals"])) } else { ("faceted", json!([])) };
    let height = |u: f64, _| u * side.to_radians() * earth::A * slope.tan();
    service.write(&format!("{folder}/14/16384/8192.terrain"), terrain_tile(height, &normals));
    service.write(&format!("{folder}/{LAYER}"), layer_json(json!({"available": available, "extensions": names})));
    let camera = json!({"position": [side / 2.0, side / 2.0, 5000]});
    merged(with_globe(json!({"terrain": terrain_at(folder)}), json!({})), json!({"camera": camera}))
}

#[tokio::test]
async fn a_ramp_colours_by_true_elevation_or_slope() {
    let service = Service::start();
    let ramp = |by: &str, stops: Value| json!({"globe": {"ramp": {"by": by, "stops": stops}}});
    let stops = json!([[330, "black"], [370, "red"], [380, "red"], [380, "#0000ff80"]]);
    let heights = merged(hillside(&service, false), ramp("elevation", stops));
    let stretched = merged(heights.clone(), json!({"verticalExaggeration": 3}));
    for scene in in_every_mode(heights).chain([stretched]) {
        let expected = [
            ([-60, 0], BLACK),
            ([0, 0], over(RED, 23.05 / 40.0, BLACK)),
            ([44, 0], RED),
            ([49, 0], over(BLUE, 0.5, WHITE)),
        ];
        assert_spots(&service.picture(scene).await, &expected);
    }
    for has_normals in [false, true] {
        let slopes = merged(hillside(&service, has_normals), ramp("slope", json!([[0, "black"], [90, "lime"]])));
        for scene in in_every_mode(merged(slopes, json!({"verticalExaggeration": 2}))) {
            assert_spots(&service.picture(scene).await, &[([5, 3], over(GREEN, 30.0 / 90.0, BLACK))]);
        }
    }
}

#[tokio::test]
async fn contours_lie_at_multiples_of_their_spacing_and_not_on_level_ground() {
    let service = Service::start();
    let contours = json!({"contours": {"spacing": 20, "width": 4, "color": "blue"}});
    for scene in in_every_mode(merged(hillside(&service, false), json!({"globe": contours}))) {
        let picture = service.picture(scene).await;
        // 320, 340, 360 and 380 m, in metres east.
        assert_spots(&picture, &[-57, -23, 12, 47].map(|x| ([x, 20], BLUE)));
        assert_spots(&picture, &[-40, 0, 8, 16].map(|x| ([x, 20], WHITE)));
        let ink: f64 = (0..30).map(|x| 1.0 - f64::from(color_at(&picture, [x, 20])[0]) / 255.0).sum();
        assert!((ink - 4.0).abs() < 0.2, "{ink}");
    }
    let level = merged(
        with_globe(merged(plateau(&service, 2000.0), contours), json!({})),
        json!({"camera": {"position": [8.5, 47.4, 3000]}}),
    );
    assert_eq!(count(&service.picture(level).await, WHITE), 161 * 121);
}

#[tokio::test]
async fn light_glints_where_the_mask_has_water_and_the_sun_is_mirrored() {
    let service = Service::start();
    let northern_sea = Vec::from_iter((0..256 * 256).map(|i| if i < 128 * 256 { 255 } else { 0 }));
    let mock = Mock::start(&[
        file(LAYER, layer_json(json!({"extensions": ["watermask"]}))),
        file("0/0/0.terrain", terrain_tile(|_, _| 0.0, &[(2, vec![255])])),
        file("0/1/0.terrain", terrain_tile(|_, _| 0.0, &[(2, northern_sea)])),
    ])
    .await;
    let seen = async |water: bool, [longitude, latitude]: [f64; 2], mode: &str, heading: f64| {
        let scene = json!({
            "mode": mode, "globe": {"terrain": terrain_at(&mock.url(LAYER)), "baseColor": "black", "water": water},
            "light": {"type": "directional", "heading": 0, "pitch": -20},
            "camera": {"target": [longitude, latitude], "range": 500, "heading": heading, "pitch": -20},
        });
        color_at(&service.picture(plain(scene)).await, [0, 0])
    };
    let is_asked = || mock.shared.seen.lock().iter().any(|(_, headers)| format!("{headers:?}").contains("watermask"));
    assert_eq!((seen(false, [40.0, 40.0], "3d", 180.0).await, is_asked()), (BLACK, false));
    assert_eq!((seen(true, [40.0, -40.0], "3d", 180.0).await, is_asked()), (BLACK, true));
    let sheen = [0.3, 0.45, 0.6].map(|part| part * 20f64.to_radians().sin());
    for (place, mode) in [([40.0, 40.0], "3d"), ([-40.0, -40.0], "3d"), ([40.0, 40.0], "columbus")] {
        for (heading, glint) in [(0.0, 0.0), (180.0, 0.5)] {
            let (found, [r, g, b]) =
                (seen(true, place, mode, heading).await, sheen.map(|part| ((part + glint) * 255.0) as u8));
            assert!(is_near(found, [r, g, b, 255], 3), "{found:?} at {place:?} in {mode}, facing {heading}");
        }
    }
}

fn layer(service: &Service, color: [u8; 4], members: Value) -> Value {
    merged(json!({"type": "single", "url": service.keep(solid(color))}), members)
}

#[tokio::test]
async fn a_layer_can_keep_to_one_side_of_a_split() {
    let service = Service::start();
    let imagery = [
        layer(&service, RED, json!({"split": "left"})),
        layer(&service, BLUE, json!({"split": "right", "alpha": 0.5})),
    ];
    let scene = merged(with_globe(json!({"imagery": imagery}), json!({})), json!({"splitPosition": 0.25}));
    for scene in in_every_mode(scene) {
        let picture = service.picture(scene).await;
        assert_extent(&picture, RED, [-80, -60, -41, 60]);
        assert_eq!((count(&picture, RED), count(&picture, over(BLUE, 0.5, WHITE))), (40 * 121, 121 * 121));
    }
}

#[tokio::test]
async fn a_layer_has_one_alpha_by_day_and_another_by_night() {
    let service = Service::start();
    let imagery = [
        layer(&service, RED, json!({"dayAlpha": 0.5, "nightAlpha": 0})),
        layer(&service, BLUE, json!({"dayAlpha": 0})),
    ];
    let day = over(RED, 0.5, WHITE);
    // Day is full once the sine of the light's height is a fifth.
    for (lighting, sine, expected) in
        [(true, 0.9, day), (true, -0.5, BLUE), (true, 0.1, over(day, 0.5, BLUE)), (false, -0.5, day)]
    {
        let light = json!({"type": "directional", "pitch": -f64::asin(sine).to_degrees()});
        let scene =
            merged(with_globe(json!({"imagery": imagery, "lighting": lighting}), json!({})), json!({"light": light}));
        for scene in in_every_mode(scene).take(3) {
            assert_spots(&service.picture(scene).await, &[([0, 0], expected)]);
        }
    }
}

#[tokio::test]
async fn translucent_ground_shows_what_is_under_it_and_lets_picks_through() {
    let service = Service::start();
    let objects = json!({
        "cellar": sheet([-40, 0], -60.0, "red"),
        "roof": sheet([-40, 40], 0.0, "lime"),
        "zone": {"type": "rectangle", "coordinates": edges([[30, -10], [50, 50]]), "color": "blue"},
        "lid": sheet([40, 40], 0.0, "lime"),
    });
    let scene = |translucency: Value| with_globe(json!({"translucency": translucency}), objects.clone());
    let clear = scene(json!({"frontFaceAlpha": 0.25}));
    for members in [json!({}), json!({"antialias": "msaa4"}), json!({"camera": {"frustum": null}})] {
        let scene = merged(clear.clone(), members);
        let expected = [
            ([-35, 0], over(WHITE, 0.25, RED)),
            ([0, 0], over(WHITE, 0.25, BLACK)),
            ([-40, 40], GREEN),
            ([40, 0], BLUE),
            ([40, 40], GREEN),
        ];
        assert_spots(&service.picture(scene.clone()).await, &expected);
        let hits = service.hits(scene, &expected.map(|(spot, _)| spot)).await;
        assert_eq!(
            Value::from_iter(hits.iter().map(|hit| hit["object"].clone())),
            json!(["cellar", null, "roof", "zone", "lid"])
        );
        assert_height(&hits[1], 0.0);
    }
    let flat = service.picture(merged(clear.clone(), json!({"mode": "columbus"}))).await;
    assert_spots(&flat, &[([-55, 0], over(WHITE, 0.25, RED))]);
    let ray = ask(&service, &clear, json!({"rays": [{"origin": at([-40, 0]), "pitch": -90}]})).await;
    assert_height(&ray["rays"][0], 0.0);

    let window = scene(json!({"frontFaceAlpha": 0, "rectangle": edges([[-50, -10], [-30, 10]])}));
    assert_extent(&service.picture(window.clone()).await, RED, [-50, -10, -30, 10]);
    let hits = service.hits(window, &[[-40, 0], [-40, -15]]).await;
    hits.iter().zip([-50.0, 0.0]).for_each(|(hit, height)| assert_height(hit, height));

    let camera = json!({"camera": {"position": [STAGE[0], STAGE[1], 300], "frustum": null}});
    let fading = merged(scene(json!({"frontFaceAlphaByDistance": [100, 0, 500, 1]})), camera);
    assert_spots(&service.picture(fading).await, &[([0, 0], over(WHITE, 0.5, BLACK))]);
}

#[tokio::test]
async fn from_underground_the_underside_is_seen_and_the_sky_is_not() {
    let service = Service::start();
    let underground = json!({"color": "red", "alphaByDistance": [0, 0, 2000, 1]});
    let scene = |pitch: i32, underground: &Value| {
        let globe = merged(plateau(&service, 2000.0), json!({"underground": underground}));
        let camera = json!({"position": [STAGE[0], STAGE[1], 1500], "pitch": pitch});
        plain(json!({"globe": globe, "camera": camera, "environment": {"atmosphere": true, "fog": true}}))
    };
    assert_color(&service.picture(scene(90, &underground)).await, MIDDLE, WHITE);
    assert_height(&service.pick(scene(90, &underground), &[MIDDLE]).await[0], 2000.0);
    // The camera's own height does not count towards the distance, and at this pitch the ground is 2500 m away.
    let slanted = merged(scene(0, &underground), json!({"camera": {"pitch": 0.2f64.asin().to_degrees()}}));
    assert_color(&service.picture(slanted).await, MIDDLE, over(RED, 0.5, WHITE));
    assert_eq!(count(&service.picture(scene(-90, &underground)).await, RED), 161 * 121, "the far side of the Earth");
    assert_eq!(service.pick(scene(90, &json!(false)), &[MIDDLE]).await[0], Value::Null);
}

fn pit() -> Value {
    json!({"polygons": [[at([-20, -10]), at([30, -10]), at([30, 40]), at([-20, 40])]]})
}

#[tokio::test]
async fn polygons_cut_the_ground_for_pictures_picks_and_queries() {
    let service = Service::start();
    let floor = merged(service.lone_tile(glb(&[square([0.0; 3], 70.0)], unlit(RED))), json!({"offset": [0, 0, -30]}));
    for ground in [json!({}), plateau(&service, 4.0)] {
        let height = if ground["terrain"].is_null() { 0.0 } else { 4.0 };
        let scene = with_globe(merged(ground, json!({"clippingPolygons": pit()})), json!({"floor": floor}));
        assert_extent(&service.picture(scene.clone()).await, RED, [-20, -10, 30, 40]);
        let clay = json!({"overrideMaterial": {"type": "normals"}, "objects": null});
        assert_extent(&service.picture(merged(scene.clone(), clay)).await, BLACK, [-20, -10, 30, 40]);
        let hits = service.hits(scene.clone(), &[[0, 0], [0, -20]]).await;
        let answers = ask(
            &service,
            &scene,
            json!({"surfaces": [at([0, 0]), at([0, -20])], "rays": [{"origin": at([0, 0]), "pitch": -90}]}),
        )
        .await;
        for found in [&hits, answers["surfaces"].as_array().unwrap()] {
            found.iter().zip([-20.0, height]).for_each(|(hit, height)| assert_height(hit, height));
        }
        assert_eq!(answers["rays"][0]["object"], "floor");

        let empty = merged(scene, json!({"objects": null}));
        for scene in in_every_mode(empty.clone()) {
            assert_spots(
                &service.picture(scene.clone()).await,
                &[([0, 0], BLACK), ([0, -30], WHITE), ([70, 0], WHITE)],
            );
            let hits = service.hits(scene, &[[0, 0], [0, -30]]).await;
            assert_eq!(hits[0], Value::Null);
            assert_height(&hits[1], height);
        }
        let island = merged(empty, json!({"globe": {"clippingPolygons": {"inverse": true}}}));
        assert_extent(&service.picture(island).await, WHITE, [-20, -10, 30, 40]);
    }
}

#[tokio::test]
async fn planes_cut_the_ground_with_an_edge_and_cut_its_shadow() {
    let service = Service::start();
    let planes = json!({"planes": [{"normal": [-1, 0, 0], "distance": 20}], "edgeWidth": 6, "edgeColor": "lime"});
    let globe = json!({"clippingPlanes": planes, "clippingOrigin": STAGE});
    let picture = service.picture(with_globe(globe, json!({}))).await;
    assert_extent(&picture, GREEN, [14, -60, 20, 60]);
    assert_spots(&picture, &[([0, 0], WHITE), ([25, 0], BLACK)]);

    let northern = json!({"clippingPlanes": {"planes": [{"normal": [0, 0, 1], "distance": 0}]}});
    let hits =
        service.hits(plain(json!({"globe": northern, "camera": {"position": [0, 0, 1e7]}})), &[[0, 9], [0, -9]]).await;
    assert!(position(&hits[0])[2].abs() < 1e-6 && hits[1].is_null(), "exactly the ellipsoid, and nothing: {hits:?}");

    // The light falls into the pit from the west at 45°, so its rim shades 20 m of the floor.
    let floor = merged(sheet([5, 15], -30.0, "white"), json!({"dimensions": [200, 200]}));
    let session = service
        .session(merged(
            with_globe(json!({"clippingPolygons": pit(), "shadows": "castOnly"}), json!({"floor": floor})),
            json!({"shadows": {"darkness": 0.5}, "light": {"type": "directional", "heading": 90, "pitch": -45}}),
        ))
        .await;
    assert_spots(&service.still(&session).await, &[([-4, 15], grey(128)), ([4, 15], WHITE)]);
    let wider = json!([[at([-30, -10]), at([30, -10]), at([30, 40]), at([-30, 40])]]);
    service.patch(&session, json!({"globe": {"clippingPolygons": {"polygons": wider}}})).await;
    assert_spots(&service.still(&session).await, &[([-14, 15], grey(128)), ([-6, 15], WHITE)]);
}

#[tokio::test]
async fn with_hdr_the_effects_keep_their_colours() {
    let service = Service::start();
    let (hdr, color) = (json!({"hdr": true}), "#3c78b4");
    let plain_ground = service.picture(merged(with_globe(json!({"baseColor": color}), json!({})), hdr.clone())).await;
    let planes = json!({"planes": [{"normal": [-1, 0, 0], "distance": 20}], "edgeWidth": 30, "edgeColor": color});
    for globe in [
        json!({"ramp": {"by": "elevation", "stops": [[0, color]]}}),
        json!({"clippingPlanes": planes, "clippingOrigin": STAGE}),
        json!({"translucency": {"frontFaceAlpha": 0}, "underground": {"color": color}}),
        json!({"translucency": {"frontFaceAlpha": 0.5}, "baseColor": color, "underground": {"color": color}}),
    ] {
        let picture = service.picture(merged(with_globe(globe, json!({})), hdr.clone())).await;
        assert_spots(&picture, &[([0, 0], color_at(&plain_ground, [0, 0]))]);
    }
}

#[tokio::test]
async fn settings_out_of_range_are_refused_by_name() {
    let service = Service::start();
    let globe = |members: Value| json!({"globe": members});
    let ramp = |by: &str, stops: Value| globe(json!({"ramp": {"by": by, "stops": stops}}));
    for (scene, field) in [
        (json!({"verticalExaggeration": -1}), "verticalExaggeration:"),
        (json!({"verticalExaggerationRelativeHeight": 1e5}), "verticalExaggerationRelativeHeight:"),
        (json!({"splitPosition": 2}), "splitPosition:"),
        (globe(json!({"imagery": [{"type": "builtin", "nightAlpha": 2}]})), "globe.imagery[0].nightAlpha:"),
        (globe(json!({"imagery": [{"type": "builtin", "split": "top"}]})), "globe.imagery[0].split:"),
        (
            json!({"objects": {"a": {"type": "tileset", "url": "a", "imagery": [{"type": "builtin", "split": "left"}]}}}),
            "objects.a.imagery[0]:",
        ),
        (ramp("elevation", json!([])), "globe.ramp.stops:"),
        (ramp("elevation", json!([[9, "red"], [1, "red"]])), "globe.ramp.stops:"),
        (ramp("slope", json!([[91, "red"]])), "globe.ramp.stops:"),
        (ramp("aspect", json!([[0, "red"]])), "globe.ramp.by:"),
        (globe(json!({"contours": {"spacing": 0}})), "globe.contours.spacing:"),
        (globe(json!({"translucency": {"frontFaceAlpha": 2}})), "globe.translucency.frontFaceAlpha:"),
        (globe(json!({"underground": {"alphaByDistance": [9, 0, 1, 1]}})), "globe.underground.alphaByDistance:"),
        (globe(json!({"clippingPolygons": {"polygons": [[[0, 0], [120, 0], [-120, 0]]]}})), "globe.clippingPolygons:"),
    ] {
        service.render(scene).await.assert_problem(422, &[field]);
    }
}
