//! GeoJSON, KML and CZML, as they are drawn and picked.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::fixtures::{file, solid};
use crate::support::packages::{DEFLATE, zip};
use crate::support::service::{MIDDLE, Service, position, request};
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::*;

fn feature(geometry: Value, properties: Value) -> Value {
    json!({"type": "Feature", "id": "one", "geometry": geometry, "properties": properties})
}

fn polygon(ring: impl IntoIterator<Item = [f64; 2]>) -> Value {
    json!({"type": "Polygon", "coordinates": [Vec::from_iter(ring)]})
}

#[tokio::test]
async fn geojson_is_styled_extruded_and_picked_by_its_properties() {
    let service = Service::start();
    let plot = polygon([[-30, -20], [30, -20], [30, 20], [-30, 20], [-30, -20]].map(|spot| place_near(STAGE, spot)));
    let properties = json!({"floors": 10, "fill": "#ff0000", "fill-opacity": 1, "stroke": "#ff0000"});
    let data = json!({"type": "FeatureCollection", "features": [feature(plot, properties.clone()), feature(Value::Null, json!({}))]});
    for source in [json!({"url": service.keep(data.to_string())}), json!({"data": data})] {
        let object = merged(json!({"type": "geojson"}), source);
        assert_extent(&service.picture(from_above(json!({"it": object}))).await, RED, [-30, -20, 30, 20]);
        let style = json!({"style": {"color": "${floors} > 5 ? color('blue') : color('lime')", "extrudedHeight": "${floors} * 3"}});
        let scene = from_above(json!({"it": merged(object, style)}));
        assert_spots(&service.picture(scene.clone()).await, &[([0, 0], BLUE)]);
        let hit = &service.hits(scene, &[[0, 0]]).await[0];
        assert!(
            hit["feature"] == "one" && hit["properties"] == properties && (position(hit)[2] - 30.0).abs() < 0.05,
            "{hit}"
        );
    }
}

#[tokio::test]
async fn areas_cross_180_degrees_and_cover_a_pole_with_either_winding() {
    let service = Service::start();
    let across = vec![[170.0, -10.0], [-170.0, -10.0], [-170.0, 10.0], [170.0, 10.0]];
    let cap = Vec::from_iter((0..12).map(|i| [f64::from(i) * 30.0 - 180.0, -70.0]));
    for (ring, inside, outside) in
        [(across, [[175, 0], [-175, 0]], [[0, 0], [160, 0]]), (cap, [[0, -88], [179, -75]], [[0, -60], [0, 80]])]
    {
        for (ring, is_clamped) in [(ring.clone(), false), (ring.into_iter().rev().collect(), true)] {
            let object = json!({"type": "geojson", "data": polygon(ring), "fill": "red", "clampToGround": is_clamped});
            for mode in ["3d", "columbus", "2d"] {
                for (places, color) in [(inside, RED), (outside, WHITE)] {
                    for [longitude, latitude] in places {
                        let scene = json!({"mode": mode, "camera": {"position": [longitude, latitude, 2e6]}, "objects": {"it": object}});
                        println!("{scene}");
                        assert_color(&service.picture(plain(scene)).await, MIDDLE, color);
                    }
                }
            }
        }
    }
}

#[tokio::test]
async fn a_kmz_finds_its_pictures_and_its_links() {
    let service = Service::start();
    let [[west, south], [east, north]] = [[-50, -20], [-10, 20]].map(|spot| place_near(STAGE, spot));
    let overlay = format!(
        "<kml><Document><GroundOverlay><Icon><href>files/a.png</href></Icon><LatLonBox><north>{north}</north><south>{south}</south>\
         <east>{east}</east><west>{west}</west></LatLonBox></GroundOverlay>\
         <NetworkLink><Link><href>files/inner.kml</href></Link></NetworkLink></Document></kml>"
    );
    let [longitude, latitude, _] = at([30, 0]);
    let inner = format!(
        "<kml><Placemark id='mark'><Style><IconStyle><Icon><href>b.png</href></Icon></IconStyle></Style>\
         <Point><coordinates>{longitude},{latitude}</coordinates></Point></Placemark></kml>"
    );
    let files = [
        file("files/inner.kml", inner),
        file("Map.kml", overlay),
        file("files/a.png", solid(RED)),
        file("files/b.png", solid(BLUE)),
    ];
    service.write("map.kmz", zip(&files, DEFLATE));
    let scene = from_above(json!({"it": {"type": "kml", "url": "map.kmz"}}));
    let picture = service.picture(scene.clone()).await;
    assert_extent(&picture, RED, [-50, -20, -10, 20]);
    assert_spots(&picture, &[([30, 0], BLUE)]);
    assert_eq!(service.picked(scene, "feature", &[[30, 0]]).await, json!(["mark"]));
}

#[tokio::test]
async fn czml_changes_with_time_and_an_entity_can_be_fitted() {
    let service = Service::start();
    let epoch = "2025-06-21T12:00:00Z";
    let packet = json!({
        "id": "car",
        "position": {"epoch": epoch, "cartographicDegrees": ([&[0.0][..], &at([-40, 0]), &[40.0], &at([40, 0])].concat())},
        "point": {"pixelSize": 12, "color": {"epoch": epoch, "rgba": [0, 255, 0, 0, 255, 40, 0, 0, 255, 255]}},
    });
    let object = json!({"type": "czml", "data": [{"id": "document", "version": "1.0"}, packet]});
    let scene = merged(from_above(json!({"it": object})), json!({"time": "2025-06-21T12:00:30Z"}));
    let color = over(BLUE, 0.75, RED);
    assert_spots(&service.picture(scene.clone()).await, &[([20, 0], color), ([0, 0], WHITE)]);
    let fitted = merged(scene, json!({"camera": {"position": null, "fit": "it/car", "range": 100}}));
    assert_spots(&service.picture(fitted).await, &[([0, 0], color)]);
}

#[tokio::test]
async fn faulty_data_is_named_and_changes_nothing() {
    let service = Service::start();
    let session = service.session(from_above(json!({"it": sheet([0, 0], 0.0, "red")}))).await;
    let before = service.get(&format!("{session}/scene")).await.json();
    let projected = feature(json!({"type": "Point", "coordinates": [2_683_000, 1_248_000]}), json!({}));
    let objects = json!({"objects": {"bad": {"type": "geojson", "data": projected}}});
    service
        .send(Method::PATCH, &format!("{session}/scene"), &objects)
        .await
        .assert_problem(422, &["objects.bad.data", "one", "projected"]);
    assert_eq!(service.get(&format!("{session}/scene")).await.json(), before);
    service.post("v1/sessions", &request(objects)).await.assert_problem(422, &["objects.bad.data", "projected"]);
    let url = service.keep(projected.to_string());
    let named = |url: &str| json!({"objects": {"bad": {"type": "geojson", "url": url}}});
    service.upload(&session, "bad.json", projected.to_string()).await.expect(204);
    for (url, cause) in [(&*url, "projected"), ("upload://bad.json", "projected"), ("none.json", "not found")] {
        service
            .send(Method::PATCH, &format!("{session}/scene"), &named(url))
            .await
            .assert_problem(422, &["objects.bad.url", cause]);
    }
    assert_eq!(service.get(&format!("{session}/scene")).await.json(), before);
    service.patch(&session, named("upload://to-come.json")).await;
    service.session(named("upload://to-come.json")).await;
    service
        .render(staged(&json!({"type": "geojson", "url": url})))
        .await
        .assert_problem(422, &["objects.it.url", &url, "projected"]);
}

fn kml(body: &str) -> Value {
    json!({"it": {"type": "kml", "data": format!("<kml><Document>{body}</Document></kml>")}})
}

fn tuples(spots: &[Spot]) -> String {
    spots.iter().map(|&spot| place_near(STAGE, spot)).map(|[x, y]| format!("{x},{y} ")).collect()
}

#[tokio::test]
async fn a_ground_overlay_lies_by_longitude_and_latitude_at_any_size() {
    let service = Service::start();
    let url = service.keep(fixtures::png(512, |x, y| if (x / 128 + y / 128) % 2 == 0 { RED } else { BLUE }));
    let overlay =
        |place: String| kml(&format!("<GroundOverlay><Icon><href>{url}</href></Icon>{place}</GroundOverlay>"));
    for [west, south, east, north] in
        [[-20.0, 30.0, 40.0, 70.0], [150.0, -60.0, 230.0, 20.0], [8.0, 47.0, 8.0008, 47.0004]]
    {
        let edges = format!("<west>{west}</west><south>{south}</south><east>{east}</east><north>{north}</north>");
        let objects = overlay(format!("<LatLonBox>{edges}</LatLonBox>"));
        // Where four cells meet.
        let position = [0.75 * west + 0.25 * east, 0.25 * south + 0.75 * north, (north - south) * 2e4];
        for view in [json!({}), json!({"mode": "2d"}), json!({"mode": "columbus", "projection": "webMercator"})] {
            let picture = service
                .picture(plain(merged(view, json!({"objects": objects, "camera": {"position": position}}))))
                .await;
            for (pixel, color) in [([76, 56], RED), ([84, 56], BLUE), ([76, 64], BLUE), ([84, 64], RED)] {
                assert_color(&picture, pixel, color);
            }
        }
    }
    let quad = format!(
        "<LatLonQuad><coordinates>{}</coordinates></LatLonQuad>",
        tuples(&[[-8, -56], [56, -8], [8, 56], [-56, 8]])
    );
    let picture = service.picture(from_above(overlay(quad))).await;
    assert_spots(&picture, &[([-6, -42], BLUE), ([42, -6], RED), ([6, 42], BLUE), ([-42, 6], RED)]);
}

#[tokio::test]
async fn kml_lines_stay_on_the_ground_icons_on_their_hot_spots_and_links_in_their_time() {
    let service = Service::start();
    let style = "<Style><LineStyle><color>ff0000ff</color><width>5</width></LineStyle></Style>";
    for line in [
        "<LineString><coordinates>-2,0 2,0</coordinates></LineString>",
        "<Track><coord>-2 0 0</coord><coord>2 0 0</coord></Track>",
    ] {
        let scene = json!({"objects": kml(&format!("<Placemark>{style}{line}</Placemark>")), "camera": {"position": [0, 0, 1e4]}});
        assert_color(&service.picture(plain(scene)).await, MIDDLE, RED);
    }

    let mut wide = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(256, 128, image::Rgba(RED)).write_to(&mut wide, image::ImageFormat::Png).unwrap();
    let url = service.keep(wide.into_inner());
    let icon =
        format!(r#"<Icon><href>{url}</href></Icon><hotSpot x="64" xunits="pixels" y="32" yunits="insetPixels"/>"#);
    let point = format!("<Point><coordinates>{}</coordinates></Point>", tuples(&[[0, 0]]));
    let placemark = format!("<Placemark><Style><IconStyle>{icon}</IconStyle></Style>{point}</Placemark>");
    let link = format!(
        "<NetworkLink><Link><href>{}</href></Link></NetworkLink>",
        service.keep(format!("<kml>{placemark}</kml>"))
    );
    let scene =
        from_above(kml(&format!("<Folder><TimeSpan><begin>1990</begin><end>1991</end></TimeSpan>{link}</Folder>")));
    assert_eq!(count(&service.picture(scene.clone()).await, RED), 0);
    assert_extent(
        &service.picture(merged(scene, json!({"time": "1990-06-01T00:00:00Z"}))).await,
        RED,
        [-16, -24, 48, 8],
    );
}
