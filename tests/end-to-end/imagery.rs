//! Imagery layers.

use serde_json::{Value, json};

use crate::support::earth::A;
use crate::support::fixtures::*;
use crate::support::mock::{Answer, Mock};
use crate::support::service::{MIDDLE, Service};
use crate::support::socket::Client;
use crate::support::*;

/// The colour at a place, from close enough for level 5.
async fn color_at(service: &Service, mode: &str, imagery: &Value, [longitude, latitude]: [f64; 2]) -> [u8; 4] {
    let scene =
        plain(json!({"mode": mode, "globe": {"imagery": imagery}, "camera": {"position": [longitude, latitude, 3e5]}}));
    service.picture(scene).await[MIDDLE.into()].0
}

fn quadrants() -> Vec<u8> {
    png(256, |x, y| [[RED, GREEN], [BLUE, BLACK]][(y / 128) as usize][(x / 128) as usize])
}

#[tokio::test]
async fn a_single_picture_fills_its_rectangle_across_the_antimeridian_and_at_the_pole() {
    let service = Service::start();
    service.write_all(&[file("white.png", solid(WHITE)), file("q.png", quadrants())]);
    let imagery = json!([{"type": "single", "url": "white.png"}, {"type": "single", "url": "q.png", "rectangle": [160, 50, -160, 90]}]);
    for mode in ["3d", "columbus", "2d"] {
        for (place, color) in [
            ([170.0, 89.0], RED),
            ([-161.0, 72.0], GREEN),
            ([160.2, 50.2], BLUE),
            ([-179.0, 60.0], BLACK),
            ([159.8, 60.0], WHITE),
            ([-170.0, 49.8], WHITE),
            ([0.0, 80.0], WHITE),
        ] {
            assert_eq!(color_at(&service, mode, &imagery, place).await, color, "{place:?} in {mode}");
        }
    }
}

#[tokio::test]
async fn web_mercator_is_reprojected() {
    let service = Service::start();
    // A quarter of the way down the Mercator square is 66.51° N.
    service.write("t/0/0/0.png", png(256, |_, y| if y < 64 { RED } else { BLUE }));
    let imagery = json!([{"type": "xyz", "url": "t/{z}/{x}/{y}.png"}]);
    for (latitude, color) in [(89.9, RED), (67.4, RED), (65.6, BLUE), (-89.9, BLUE)] {
        assert!(is_near(color_at(&service, "3d", &imagery, [10.0, latitude]).await, color, 20), "{latitude}");
    }
}

#[tokio::test]
async fn tms_counts_rows_from_the_south_in_both_tilings() {
    let service = Service::start();
    for (profile, x) in [("geodetic", 2), ("mercator", 1)] {
        let xml = format!(
            "\u{feff}<?xml version=\"1.0\"?>\r\n<TileMap><BoundingBox minx=\"-180\" miny=\"-85\" maxx=\"180\" maxy=\"85\"/>\
             <TileFormat width=\"256\" height=\"256\" extension=\"png\"/>\
             <TileSets profile=\"{profile}\"><TileSet order=\"0\"/><TileSet order=\"1\"/></TileSets></TileMap>"
        );
        service.write(&format!("{profile}/tilemapresource.xml"), xml);
        service.write(&format!("{profile}/1/{x}/0.png"), solid(GREEN));
        for url in [format!("{profile}/tilemapresource.xml"), profile.into()] {
            let imagery = json!([{"type": "tms", "url": url}]);
            assert_eq!(color_at(&service, "3d", &imagery, [40.0, -40.0]).await, GREEN);
            assert_eq!(color_at(&service, "3d", &imagery, [40.0, 40.0]).await, WHITE, "the base colour shows");
        }
    }
}

#[tokio::test]
async fn layers_blend_bottom_first() {
    let service = Service::start();
    service.write_all(&[file("red.png", solid(RED)), file("t/0/0/0.png", solid([0, 0, 255, 128]))]);
    let imagery =
        json!([{"type": "single", "url": "red.png"}, {"type": "xyz", "url": "t/{z}/{x}/{y}.png", "alpha": 0.5}]);
    assert!(is_near(color_at(&service, "3d", &imagery, [5.0, 5.0]).await, [191, 0, 64, 255], 1));
}

#[tokio::test]
async fn a_tile_with_no_data_shows_its_parent() {
    let service = Service::start();
    let mock = Mock::start(&[file("0/0/0", solid(RED)), file("1/0/0", gzip(&solid(GREEN)))]).await;
    mock.set("1/1/0", Answer::Status(204));
    mock.set("1/0/1", Answer::Bytes(Vec::new()));
    let imagery = json!([{"type": "xyz", "url": mock.url("{z}/{x}/{y}")}]);
    for (place, color) in [([-90.0, 40.0], GREEN), ([90.0, 40.0], RED), ([-90.0, -40.0], RED), ([90.0, -40.0], RED)] {
        assert_eq!(color_at(&service, "3d", &imagery, place).await, color);
    }
}

#[tokio::test]
async fn levels_and_a_rectangle_limit_what_is_fetched() {
    let service = Service::start();
    let mock = Mock::start(&[file("2/2/1", solid(RED))]).await;
    let xyz = json!({"type": "xyz", "url": mock.url("{z}/{x}/{y}"), "minimumLevel": 2, "maximumLevel": 2, "rectangle": [10, 10, 50, 50]});
    let scene = plain(
        json!({"mode": "2d", "globe": {"imagery": [{"type": "builtin", "alpha": 0}, xyz]}, "camera": {"position": [0, 0, 161f64.to_radians() * A]}}),
    );
    let picture = service.picture(scene).await;
    assert_color(&picture, [110, 30], RED);
    assert_color(&picture, [140, 30], WHITE);
    assert_eq!(mock.requests(), ["2/2/1"]);
}

#[tokio::test]
async fn broken_imagery_is_an_error() {
    let service = Service::start();
    let render = async |layer: Value| service.render(plain(json!({"globe": {"imagery": [layer]}}))).await;
    render(json!({"type": "xyz", "url": "typo/{z}/{x}/{y}.png"}))
        .await
        .assert_problem(422, &["globe.imagery[0].url", "typo"]);
    render(json!({"type": "tms", "url": "none.xml"})).await.assert_problem(422, &["globe.imagery[0].url", "none.xml"]);

    let jpeg = service.post("v1/render", &json!({"width": 256, "height": 256, "format": "jpeg"})).await.body;
    for (bytes, cause) in [
        (&b"<html>Quota exceeded</html>"[..], "HTML page, which says: Quota exceeded"),
        (b"GIF89a", "not a PNG"),
        (&jpeg[..jpeg.len() / 2], "cut short"),
        (&solid(RED)[..90], "cut short"),
        (&[&solid(RED)[..90], b"IEND"].concat(), "bad image"),
    ] {
        service.write("t/0/0/0", bytes);
        render(json!({"type": "xyz", "url": "t/{z}/{x}/{y}"})).await.assert_problem(422, &["t/0/0/0", cause]);
    }
}

#[tokio::test]
async fn colours_are_adjusted_in_cesiums_order() {
    let service = Service::start();
    service.write_all(&[file("blue.png", solid(BLUE)), file("rust.png", solid([200, 100, 50, 255]))]);
    service.write("thin.png", solid([200, 100, 50, 128]));
    for (members, color) in [
        (json!({"brightness": 0.5}), [100, 50, 25]),
        (json!({"contrast": 2}), [255, 73, 0]),
        (json!({"gamma": 2}), [226, 160, 113]),
        (json!({"saturation": 0}), [118, 118, 118]),
        // Half a turn mirrors each channel about the luma, which is 124.2.
        (json!({"hue": 180}), [48, 148, 198]),
        (json!({"gamma": 2, "brightness": 0.5, "contrast": 0.5}), [120, 104, 92]),
        (json!({"url": "thin.png", "gamma": 2}), [113, 80, 184]),
        (json!({"colorToAlpha": "#c86433"}), [0, 0, 255]),
        (json!({"colorToAlpha": "#c86434"}), [200, 100, 50]),
        (json!({"colorToAlpha": "#c8644b", "colorToAlphaThreshold": 0.1, "brightness": 2}), [0, 0, 255]),
    ] {
        let imagery = json!([{"type": "single", "url": "blue.png"}, merged(json!({"type": "single", "url": "rust.png"}), members)]);
        let found = color_at(&service, "3d", &imagery, [5.0, 5.0]).await;
        assert!(is_near(found, [color[0], color[1], color[2], 255], 2), "{imagery}: {found:?}");
    }
    let [red, green, blue, _] =
        color_at(&service, "3d", &json!([{"type": "single", "url": "blue.png", "hue": 120}]), [5.0; 2]).await;
    assert!(red > green && red > blue, "hues turn as in CSS");
}

#[tokio::test]
async fn a_colour_made_transparent_leaves_no_fringe() {
    let service = Service::start();
    service.write_all(&[
        file("blue.png", solid(BLUE)),
        file("halves.png", png(8, |x, _| if x < 4 { GREEN } else { RED })),
    ]);
    let upper = json!({"type": "single", "url": "halves.png", "rectangle": [-1, -1, 1, 1], "colorToAlpha": "lime"});
    let scene = json!({"globe": {"imagery": [{"type": "single", "url": "blue.png"}, upper]}, "camera": {"position": [0, 0, 1e5]}});
    let picture = service.picture(plain(scene)).await;
    assert!(count(&picture, RED) > 0 && count(&picture, BLUE) > 0 && picture.pixels().all(|pixel| pixel[1] < 3));
}

#[tokio::test]
async fn gcj02_imagery_is_moved_back_in_china_alone() {
    let service = Service::start();
    service.write("q.png", quadrants());
    // Shanghai's and Beijing's pairs are eviltransform's test vectors.
    for (true_place, [x, y]) in [
        ([121.527_210_6, 31.177_427_6], [121.531_541_859_215, 31.175_303_983_645_97]),
        ([116.377_817, 39.911_954], [116.384_047_224_556_57, 39.913_345_455_360_69]),
        ([8.54, 47.37], [8.54, 47.37]),
    ] {
        let layer = json!({"type": "single", "url": "q.png", "rectangle": [x - 0.001, y - 0.001, x + 0.001, y + 0.001], "gcj02": true});
        let camera = json!({"position": [true_place[0], true_place[1], 140]});
        let picture = service.picture(plain(json!({"globe": {"imagery": [layer]}, "camera": camera}))).await;
        // A pixel is a metre.
        for (pixel, color) in [([75, 55], RED), ([85, 55], GREEN), ([75, 65], BLUE), ([85, 65], BLACK)] {
            assert_color(&picture, pixel, color);
        }
    }
}

#[tokio::test]
async fn any_source_takes_a_rectangle_levels_and_a_credit() {
    let service = Service::start();
    service.write_all(&[file("t/0/0/0.png", solid(RED)), file("t/1/1/0.png", solid(GREEN))]);
    service.write(
        "t.json",
        json!({"tiles": ["t/{z}/{x}/{y}.png"], "maxzoom": 1, "attribution": "&copy; <a href='x'>Ann</a>"}).to_string(),
    );
    let layer = |members| json!([merged(json!({"type": "tilejson", "url": "t.json"}), members)]);
    for (members, color) in [
        (json!({}), GREEN),
        (json!({"maximumLevel": 0}), RED),
        (json!({"rectangle": [170, 0, 45, 50]}), GREEN),
        (json!({"rectangle": [45, 0, 170, 50]}), WHITE),
    ] {
        assert_eq!(color_at(&service, "3d", &layer(members), [40.0, 40.0]).await, color);
    }
    let scene = |members| plain(json!({"globe": {"imagery": layer(members)}}));
    service.render(scene(json!({"minimumLevel": 2}))).await.assert_problem(422, &["minimumLevel", "levels 0 to 1"]);
    let session = service.session(scene(json!({"credit": "Bo"}))).await;
    Client::join(&service, &session, "").await.event(json!({"type": "credits", "credits": ["Bo", "© Ann"]})).await;
}

#[tokio::test]
async fn gdal2tiles_is_read_in_both_of_its_geodetic_numberings() {
    use crate::support::{maps, rasters};
    let service = Service::start();
    let color = |place| [0, 1, 2].map(|i| f64::from(maps::cell(place)[i]));
    rasters::geotiff(&service, "map.tif", ([-180.0, -90.0, 180.0, 90.0], [2880, 1440]), "-ot Byte", color);
    for (folder, options) in [("one", "-z 0-3"), ("two", "-z 0-2 --tmscompatible")] {
        rasters::gdal(&service, &format!("gdal2tiles.py -q -w none -r near -p geodetic {options} map.tif {folder}"));
        maps::assert_cells_meet(&service, &json!({"type": "tms", "url": folder}), [10.0, 40.0]).await;
    }
}

#[tokio::test]
async fn a_layer_that_does_not_answer_leaves_those_under_it_in_a_live_view() {
    let (service, mock) = (Service::start(), Mock::start(&[]).await);
    mock.set("0/0/0.png", Answer::Never);
    let under = json!({"type": "single", "url": service.keep(solid(RED))});
    let slow = json!({"type": "xyz", "url": mock.url("{z}/{x}/{y}.png"), "maximumLevel": 0});
    let session = service.session(plain(json!({"globe": {"imagery": [under, slow]}}))).await;
    let mut client = Client::join(&service, &session, "").await;
    let shown = client.until(|frame| frame.header["exact"] == true && frame.picture()[MIDDLE.into()].0 == RED).await;
    assert_eq!(shown.header["complete"], false);
}
