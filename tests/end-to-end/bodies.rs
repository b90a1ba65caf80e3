//! Scenes on the Moon and on Mars, against textbook geodesy.

use glam::{DMat3, DMat4, DVec3};
use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::fixtures::*;
use crate::support::service::*;
use crate::support::socket::Client;
use crate::support::stage::*;
use crate::support::*;

/// Its name, and its equatorial and polar radii.
#[derive(Clone, Copy)]
struct Body(&'static str, f64, f64);

const EARTH: Body = Body("earth", earth::A, earth::RADII.z);
const MOON: Body = Body("moon", 1_737_400.0, 1_737_400.0);
const MARS: Body = Body("mars", 3_396_190.0, 3_376_200.0);

impl Body {
    fn point(self, [longitude, latitude, height]: [f64; 3]) -> DVec3 {
        let (Self(_, a, b), (sin, cos)) = (self, latitude.to_radians().sin_cos());
        let n = a * a / (a * cos).hypot(b * sin);
        (glam::DVec2::from_angle(longitude.to_radians()) * (n + height) * cos)
            .extend((n * b * b / (a * a) + height) * sin)
    }

    fn up(self, point: DVec3) -> DVec3 {
        (point / DVec3::new(self.1, self.1, self.2).powf(2.0)).normalize()
    }

    fn frame(self, place: [f64; 3]) -> DMat4 {
        let up = self.up(self.point(place));
        let east = DVec3::Z.cross(up).normalize();
        DMat4::from_mat3_translation(DMat3::from_cols(east, up.cross(east), up), self.point(place))
    }

    /// A spot of the stage.
    fn at(self, [x, y]: Spot) -> [f64; 3] {
        let up = self.up(self.frame([STAGE[0], STAGE[1], 0.0]).transform_point3(DVec3::new(x.into(), y.into(), 0.0)));
        [up.y.atan2(up.x).to_degrees(), up.z.asin().to_degrees(), STAGE[2]]
    }

    fn scene(self, members: Value) -> Value {
        merged(plain(json!({"body": self.0, "camera": camera_over(STAGE)})), members)
    }
}

async fn ask(service: &Service, scene: Value, queries: Value) -> Value {
    service.post("v1/query", &merged(json!({"scene": scene}), queries)).await.expect(200).json()
}

#[tokio::test]
async fn the_globe_has_its_bodys_radii() {
    let service = Service::start();
    for body @ Body(_, a, b) in [MOON, MARS] {
        let camera = json!({"position": [0, 0, 1e7], "frustum": {"type": "orthographic", "width": a / 50.0 * 161.0}});
        let scene = body.scene(json!({"camera": camera}));
        assert_extent(&service.picture(scene.clone()).await, WHITE, [-50, -50, 50, 50]);
        let hit = body.point(position(&service.pick(scene.clone(), &[pixel_at([20, 30])]).await[0]));
        assert!((hit.y - 0.4 * a).abs() < 0.01 && (hit.z - 0.6 * a).abs() < 0.01, "{hit}");

        let axial = json!({"origin": [0, 90, 1000], "direction": [0, 0, -1]});
        let across = json!({"origin": [0, 0, a], "through": [0, 80, 0]});
        let rays = ask(&service, scene.clone(), json!({"rays": [axial, across]})).await["rays"].take();
        assert!((rays[0]["distance"].as_f64().unwrap() - 1000.0).abs() < 1e-3);
        let (from, met) = (DVec3::X * 2.0 * a, body.point(position(&rays[1])));
        assert!(
            (met - from).angle_between(body.point([0.0, 80.0, 0.0]) - from) < 1e-7
                && position(&rays[1])[2].abs() < 1e-3
        );

        let points = service.numbers(scene, "ecef").await;
        let point = DVec3::from_slice(points.at(pixel_at([0, 40])));
        assert!(((point.x / a).hypot(point.z / b) - 1.0).abs() < 1e-6, "{point}");
    }
}

/// One service, and the same files, serve all three.
#[tokio::test]
async fn objects_keep_their_places_and_their_metres() {
    let service = Service::start();
    let model = service.model(&card([0, 0], 20, RED));
    for body in [EARTH, MOON, MARS] {
        let corners = [[-20, -20], [20, -20], [20, 20], [-20, 20]].map(|spot| body.at(spot));
        let flat = |members: Value| merged(json!({"color": "red", "flat": true}), members);
        let [[west, south, _], _, [east, north, _], _] = corners.map(|place| place.map(f64::to_radians));
        let region = json!({"boundingVolume": {"box": null, "region": [west, south, east, north, 0, 20]}});
        let tiles =
            service.tileset(&tileset_with(body.frame(STAGE), service.tile(card([0, 0], 20, RED).glb(), region)));
        let red = json!({"solidColor": {"color": {"rgba": [255, 0, 0, 255]}}});
        let cartesian = corners.map(|place| body.point(place).to_array()).concat();
        let czml = json!([{"id": "a", "polygon": {"positions": {"cartesian": cartesian}, "material": red}}]);
        let [from, to] =
            [(-10.0, [-30, 0]), (10.0, [30, 0])].map(|(time, spot)| [&[time][..], &body.at(spot)].concat());
        for object in [
            model.clone(),
            merged(model.clone(), json!({"scale": 2, "clippingPolygons": {"polygons": [corners], "inverse": true}})),
            tiles,
            flat(json!({"type": "plane", "position": {"samples": [from, to]}, "dimensions": [40, 40]})),
            flat(json!({"type": "polygon", "positions": corners, "height": STAGE[2]})),
            flat(json!({"type": "ellipse", "position": STAGE, "semiMajorAxis": 20, "semiMinorAxis": 20})),
            flat(json!({"type": "corridor", "positions": [body.at([-1, 0]), body.at([1, 0])], "width": 39})),
            json!({"type": "czml", "data": czml}),
        ] {
            println!("on {}: {object}", body.0);
            let camera = json!({"frustum": {"type": "orthographic", "width": 161}});
            let picture = service.picture(body.scene(json!({"camera": camera, "objects": {"it": object}}))).await;
            assert_extent(&picture, RED, [-20, -20, 20, 20]);
        }
    }
}

#[tokio::test]
async fn maps_are_as_wide_as_the_equator_and_roll_into_the_globe() {
    let service = Service::start();
    service.write("halves.png", png(256, |x, _| if x < 128 { RED } else { BLUE }));
    for body @ Body(_, a, _) in [MOON, MARS] {
        let degrees = |metres: f64| (metres / a).to_degrees();
        let zone = [-20.0, -10.0, 20.0, 10.0].map(degrees);
        let objects = json!({"it": {"type": "rectangle", "coordinates": zone, "color": "lime"}});
        let globe = json!({"imagery": [{"type": "single", "url": "halves.png", "rectangle": [degrees(-60.0), -1, degrees(140.0), 1]}]});
        let camera = json!({"position": null, "target": [0, 0, 0], "range": 80.5 / 30f64.to_radians().tan()});
        for view in [
            json!({}),
            json!({"mode": "columbus"}),
            json!({"mode": "2d", "camera": {"range": 161}}),
            json!({"mode": "2d", "projection": "webMercator", "camera": {"range": 161}}),
            json!({"morph": {"to": "columbus", "fraction": 0.5}}),
        ] {
            println!("on {}: {view}", body.0);
            let scene = merged(body.scene(json!({"camera": camera, "globe": globe, "objects": objects})), view);
            let picture = service.picture(scene).await;
            assert_extent(&picture, GREEN, [-20, -10, 20, 10]);
            assert_spots(&picture, &[([37, 30], RED), ([43, 30], BLUE)]);
        }
    }
}

#[tokio::test]
async fn one_terrain_serves_every_body() {
    let service = Service::start();
    service.write("layer.json", layer_json(json!({"maxzoom": 0})));
    service.write("0/1/0.terrain", terrain_tile(|_, _| 1000.0, &[]));
    for body in [EARTH, MOON, MARS] {
        let scene = body.scene(
            json!({"globe": {"terrain": terrain_at("layer.json")}, "camera": camera_over([40.0, 45.0, 1000.0])}),
        );
        let hit = position(&service.pick(scene, &[pixel_at([50, 0])]).await[0]);
        let expected = body.frame([40.0, 45.0, 1000.0]).transform_point3(DVec3::X * 50.0);
        assert!(body.point(hit).distance(expected) < 0.1, "{hit:?} on {}", body.0);
    }
}

#[tokio::test]
async fn a_session_changes_its_body_and_is_steered_there() {
    let service = Service::start();
    let disc = json!({"type": "ellipse", "position": STAGE, "semiMajorAxis": 20, "semiMinorAxis": 20, "height": 10, "flat": true, "color": "red"});
    let session = service.session(EARTH.scene(json!({"objects": {"it": disc}}))).await;
    for body in [EARTH, MARS, MOON] {
        service.patch(&session, json!({"body": body.0})).await;
        assert_extent(&service.still(&session).await, RED, [-20, -20, 20, 20]);
    }
    let mut client = Client::join(&service, &session, "").await;
    client.settled().await;
    client.drag("left", [80.5, 60.5], [110.5, 80.5]).await;
    client.settled().await;
    let (camera, expected) = (position(&service.camera(&session).await), MOON.at([-30, 20]));
    assert!(MOON.point([camera[0], camera[1], STAGE[2]]).distance(MOON.point(expected)) < 0.1, "{camera:?}");
}

#[tokio::test]
async fn the_defaults_suit_the_body() {
    let service = Service::start();
    let moon = service
        .picture(json!({"body": "moon", "environment": {"stars": false, "sun": false}, "overlays": {"credits": false}}))
        .await;
    assert!(moon.pixels().all(|pixel| pixel[0].abs_diff(pixel[2]) <= 1), "the Moon is grey, and has no air");
    let shades = std::collections::BTreeSet::from_iter(moon.pixels().map(|pixel| pixel[0]));
    assert!(shades.len() > 50);
    let middle = position(&service.pick(json!({"body": "moon"}), &[MIDDLE]).await[0]);
    assert!(middle.iter().all(|part| part.abs() < 1e-6), "home is over the near side, not {middle:?}");
    let low = json!({"body": "mars", "camera": {"position": [0, 0, 1000], "pitch": 0}, "environment": {"stars": false, "sun": false}});
    assert_spots(&service.picture(low).await, &[([0, 2], BLACK), ([0, -8], [173, 98, 66, 255])]);

    for (members, field) in [
        (json!({"body": "venus"}), "body"),
        (json!({"environment": {"atmosphere": true}}), "environment.atmosphere"),
        (json!({"environment": {"fog": {}}}), "environment.fog"),
        (json!({"environment": {"moon": true}}), "environment.moon"),
        (json!({"globe": {"imagery": [{"type": "builtin"}]}}), "globe.imagery[0].type"),
        (json!({"globe": {"terrain": {"type": "geotiff", "url": "a", "heightsAbove": "geoid"}}}), "heightsAbove"),
    ] {
        service.render(merged(json!({"body": "mars"}), members)).await.assert_problem(422, &[field]);
    }
}

#[tokio::test]
async fn at_full_moon_the_sun_lights_the_near_side() {
    let service = Service::start();
    for (longitude, is_day) in [(0, true), (180, false)] {
        let members = json!({"time": "2025-06-11T07:44:00Z", "globe": {"lighting": true}, "camera": {"position": [longitude, 0, 6e6]}});
        let shade = color_at(&service.picture(MOON.scene(members)).await, [0, 0])[0];
        assert_eq!(shade > 200, is_day, "{shade} at {longitude}°");
    }
}
