//! WMS, WMTS, ArcGIS, TileJSON and templates.

use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::maps::*;
use crate::support::service::{MIDDLE, Service};
use crate::support::*;

const CORNERS: [[f64; 2]; 2] = [[120.0, 50.0], [-70.0, -30.0]];
const KEY: &str = "k3y%2Bof-the-user";

async fn assert_in_place(service: &Service, layer: Value) {
    for corner in CORNERS {
        assert_cells_meet(service, &layer, corner).await;
    }
}

async fn assert_refused(service: &Service, layer: Value, status: u16, words: &[&str]) {
    let reply = service.render(over(&json!([layer]), CORNERS[0])).await;
    reply.assert_problem(status, words);
    assert!(!reply.json().to_string().contains("of-the-user"), "{}", reply.json());
}

#[tokio::test]
async fn mapproxy_is_read_as_wms_in_both_versions_and_as_wmts_in_both_encodings() {
    let (service, server) = (Service::start(), MapProxy::start());
    let wms = json!({"type": "wms", "url": format!("{}/service", server.url), "layers": "flat"});
    for members in [
        json!({}),
        json!({"version": "1.1.1"}),
        json!({"version": "1.3.0", "crs": "CRS:84"}),
        json!({"crs": "EPSG:3857", "tileSize": 512}),
        json!({"layers": "web,flat", "version": "1.1.1", "crs": "EPSG:3857"}),
        json!({"layers": null, "url": format!("{}/service?request=GetCapabilities&service=WMS&version=1.1.1", server.url)}),
    ] {
        assert_in_place(&service, merged(wms.clone(), members)).await;
    }
    assert_refused(&service, merged(wms.clone(), json!({"layers": "flt"})), 422, &["no layer \"flt\"", "flat, web"])
        .await;
    assert_refused(&service, merged(wms.clone(), json!({"crs": "EPSG:3413"})), 422, &["unsupported CRS EPSG:3413"])
        .await;
    assert_refused(&service, merged(wms, json!({"crs": "EPSG:4490"})), 502, &["InvalidCRS", "unsupported crs"]).await;

    for url in ["service", "wmts/1.0.0/WMTSCapabilities.xml"].map(|path| format!("{}/{path}", server.url)) {
        for layer in ["flat", "web"] {
            assert_in_place(&service, json!({"type": "wmts", "url": url, "layer": layer})).await;
        }
        let polar = json!({"type": "wmts", "url": url, "layer": "polar"});
        assert_refused(&service, polar, 422, &["unsupported CRS", "3413"]).await;
    }
}

fn wms_capabilities(url: &str, layers: &str) -> Vec<u8> {
    let get = format!("<DCPType><HTTP><Get><OnlineResource xlink:href='{url}'/></Get></HTTP></DCPType>");
    let request =
        format!("<Request><GetMap><Format>image/gif</Format><Format>image/png</Format>{get}</GetMap></Request>");
    format!("<WMS_Capabilities version='1.3.0'><Capability>{request}{layers}</Capability></WMS_Capabilities>").into()
}

#[tokio::test]
async fn a_wms_behind_a_proxy_keeps_its_key_its_bounds_and_its_time() {
    let service = Service::start();
    let layers = "<Layer><CRS>EPSG:4326</CRS><LatLonBoundingBox minx='100' miny='40' maxx='125' maxy='60'/><Layer>\
        <Name>rain &amp; snow</Name><Dimension name='time'>2020-01-01T00:00:00Z/2030-01-01T00:00:00Z/PT6H</Dimension></Layer></Layer>";
    let server = MapService::start(move |asked| match asked.get("request") {
        _ if asked.get("key") != "k3y+of-the-user" => (403, Vec::new()),
        "GetCapabilities" => (200, wms_capabilities("inner://maps/wms?", layers)),
        _ => {
            assert_eq!([asked.get("layers"), asked.get("format")], ["rain & snow", "image/png"]);
            let [south, west, north, east] = Question::numbers(asked.get("bbox").split(','));
            (200, geographic(256, [west, south, east, north]))
        }
    })
    .await;
    let layer = json!({"type": "wms", "url": format!("{}/wms?key={KEY}", server.url)});
    assert_cells_meet(&service, &layer, CORNERS[0]).await;
    assert!(server.requests().iter().all(|url| !url.contains("TIME")));
    assert_color(&service.picture(over(&json!([layer]), [130.0, 50.0])).await, MIDDLE, WHITE);

    for (time, now, sent) in [
        ("2021-03-04T06:00:00Z", None, "2021-03-04T06:00:00Z"),
        ("scene", Some("2024-02-29T17:59:00Z"), "2024-02-29T12:00:00Z"),
    ] {
        server.requests();
        let layers = json!([merged(layer.clone(), json!({"time": time}))]);
        service.picture(merged(over(&layers, CORNERS[0]), json!({"time": now}))).await;
        let requests = server.requests();
        assert!(
            !requests.is_empty() && requests.iter().all(|url| url.contains(&format!("TIME={sent}"))),
            "{requests:?}"
        );
    }
}

#[tokio::test]
async fn a_wms_without_capabilities_works_once_its_layers_are_named_and_a_wrong_url_does_not() {
    let service = Service::start();
    let server = MapService::start(|asked| match (&*asked.path[0], asked.get("request")) {
        ("wms", "GetMap") => (200, geographic(256, Question::numbers(asked.get("bbox").split(',')))),
        _ => (404, Vec::new()),
    })
    .await;
    let pasted = format!("{}/wms?service=WMS&request=GetMap&layers=a&bbox=0,0,1,1&width=9&height=9", server.url);
    assert_in_place(&service, json!({"type": "wms", "url": pasted})).await;
    assert_refused(&service, json!({"type": "wms", "url": format!("{}/wms", server.url)}), 422, &["not found"]).await;
    let mistyped = json!({"type": "wms", "url": format!("{}/wsm", server.url), "layers": "a"});
    assert_refused(&service, mistyped, 422, &["wsm", "not found"]).await;
}

#[tokio::test]
async fn what_a_service_sends_in_place_of_a_picture_is_quoted_without_the_key() {
    let service = Service::start();
    let server = MapService::start(|asked| {
        let key = asked.get("key");
        let text = match &*asked.path[0] {
            "exception" => format!(
                "<?xml version='1.0'?><ServiceExceptionReport><ServiceException code='Denied'><![CDATA[Key {key} has expired]]>\
                 </ServiceException></ServiceExceptionReport>"
            ),
            "refusal" => return (403, json!({"msg": format!("Key {key} is for browsers only")}).to_string().into()),
            "page" => format!("<!DOCTYPE html><html><style>p {{}}</style><h1>Quota spent</h1><p>by {KEY}</p></html>"),
            "json" => json!({"error": {"code": 498, "message": "Invalid token", "details": [key]}}).to_string(),
            _ => "\u{1a}\u{5}\u{a}\u{3}sea".into(),
        };
        (200, text.into())
    })
    .await;
    for (path, words) in [
        ("exception", &["exception Denied", "Key *** has expired"][..]),
        ("refusal", &["403", "Key *** is for browsers only"]),
        ("page", &["an HTML page", "Quota spent by ***"]),
        ("json", &["error 498", "Invalid token"]),
        ("vector", &["vector tile"]),
    ] {
        let url = format!("{}/{path}?key={KEY}", server.url);
        for layer in [
            json!({"type": "xyz", "url": format!("{url}&t={{z}}-{{x}}-{{y}}")}),
            json!({"type": "wms", "url": url}),
            json!({"type": "wms", "url": url, "layers": "a"}),
            json!({"type": "wmts", "url": url}),
            json!({"type": "arcgis", "url": url}),
            json!({"type": "tilejson", "url": url}),
        ] {
            assert_refused(&service, layer, 502, words).await;
        }
    }
}

/// Each matrix is its name, scale, corner, tile size, columns and rows.
fn matrix_set(
    name: &str,
    crs: &str,
    matrices: impl Iterator<Item = (u32, f64, &'static str, u32, u32, u32)>,
) -> String {
    let matrices = matrices.map(|(id, scale, corner, size, columns, rows)| {
        format!(
            "<TileMatrix><ows:Identifier>{id}</ows:Identifier><ScaleDenominator>{scale}</ScaleDenominator>\
             <TopLeftCorner>{corner}</TopLeftCorner><TileWidth>{size}</TileWidth><TileHeight>{size}</TileHeight>\
             <MatrixWidth>{columns}</MatrixWidth><MatrixHeight>{rows}</MatrixHeight></TileMatrix>"
        )
    });
    let head =
        format!("<ows:Identifier>{name}</ows:Identifier><ows:SupportedCRS>urn:ogc:def:crs:{crs}</ows:SupportedCRS>");
    format!("<TileMatrixSet>{head}{}</TileMatrixSet>", String::from_iter(matrices))
}

fn square_at([column, row]: [u32; 2], side: f64) -> [f64; 4] {
    let (west, north) = (f64::from(column) * side - 180.0, 90.0 - f64::from(row) * side);
    [west, north - side, west + side, north]
}

#[tokio::test]
async fn tianditus_sets_start_at_1_swap_their_axes_and_count_96_dots_an_inch() {
    let service = Service::start();
    let scale = |id: u32| 2.958_293_554_545_656e8 / f64::from(1 << (id - 1));
    let sets =
        matrix_set("c", "EPSG::4490", (1..6).map(|id| (id, scale(id), "90.0 -180.0", 256, 1 << id, 1 << (id - 1))))
            + &matrix_set(
                "w",
                "EPSG::900913",
                (1..6).map(|id| (id, scale(id), "20037508.3427892 -20037508.3427892", 256, 1 << id, 1 << id)),
            );
    let links =
        ["c", "w"].map(|set| format!("<TileMatrixSetLink><TileMatrixSet>{set}</TileMatrixSet></TileMatrixSetLink>"));
    let layer = format!("<Layer><ows:Identifier>img</ows:Identifier><Format>tiles</Format>{}</Layer>", links.concat());
    let server = MapService::start(move |asked| {
        assert_eq!(asked.get("tk"), "k3y+of-the-user");
        if asked.get("request") == "GetCapabilities" {
            return (200, format!("<Capabilities><Contents>{layer}{sets}</Contents></Capabilities>").into());
        }
        assert_eq!(["layer", "style", "format"].map(|name| asked.get(name)), ["img", "default", "tiles"]);
        let [id, column, row] = Question::numbers(["tilematrix", "tilecol", "tilerow"].map(|name| asked.get(name)));
        match asked.get("tilematrixset") {
            "c" => (200, geographic(256, square_at([column, row], 360.0 / f64::from(1 << id)))),
            _ => (200, mercator(256, [id, column, row])),
        }
    })
    .await;
    for set in ["c", "w"] {
        let url = format!("{}/wmts?tk={KEY}", server.url);
        assert_in_place(&service, json!({"type": "wmts", "url": url, "tileMatrixSet": set})).await;
        assert!(server.requests().last().unwrap().contains(&format!("TILEMATRIXSET={set}")));
    }
}

#[tokio::test]
async fn wmts_levels_need_not_nest_and_a_template_takes_dimensions() {
    let service = Service::start();
    // As NASA's: the first tile is 288° wide.
    let counts = [(2, 1), (3, 2), (5, 3), (10, 5)].into_iter().zip(0..);
    let matrices =
        counts.map(|((columns, rows), id)| (id, 223_632_905.6 / f64::from(1 << id), "-180 90", 512, columns, rows));
    let server = MapService::start(|asked| match Question::numbers::<u32, 3>(&asked.path[2..]) {
        [0, ..] | [1, ..] if asked.path[1] != "a%2Fb" => (500, Vec::new()),
        [id @ ..2, row, column] => (200, geographic(512, square_at([column, row], 288.0 / f64::from(1 << id)))),
        [2, ..] => (400, "<ExceptionReport><Exception exceptionCode='TileOutOfRange'><ExceptionText>Row 1 is out of range</ExceptionText>".into()),
        _ => (404, Vec::new()),
    })
    .await;
    let layer = format!(
        "<Layer><ows:Identifier>sky</ows:Identifier><Format>image/png</Format><TileMatrixSetLink><TileMatrixSet>km</TileMatrixSet></TileMatrixSetLink>\
         <Dimension><ows:Identifier>Time</ows:Identifier><Default>2026-01-01</Default><Value>2020-01-01/2026-01-01/P1M</Value></Dimension>\
         <Dimension><ows:Identifier>Band</ows:Identifier><Default>red</Default></Dimension>\
         <ResourceURL format='image/png' resourceType='tile' template='{}/{{Time}}/{{Band}}/{{TileMatrix}}/{{TileRow}}/{{TileCol}}'/></Layer>",
        server.url
    );
    let set = matrix_set("km", "OGC:1.3:CRS84", matrices);
    service.write("caps.xml", format!("\u{feff}<Capabilities><Contents>{layer}{set}</Contents></Capabilities>"));
    let layer = json!({"type": "wmts", "url": "caps.xml", "dimensions": {"band": "a/b"}});
    for (time, sent) in [(None, "/2026-01-01/"), (Some("2021-07-01"), "/2021-07-01/"), (Some("scene"), "/2025-06-01/")]
    {
        assert_in_place(&service, merged(layer.clone(), json!({"time": time}))).await;
        assert!(server.requests().iter().all(|url| url.starts_with(sent)));
    }
    let unknown = merged(layer.clone(), json!({"dimensions": {"depth": "1"}}));
    assert_refused(&service, unknown, 422, &["no dimension \"depth\"", "Time, Band"]).await;
    assert_refused(&service, merged(layer, json!({"dimensions": {"band": ".."}})), 422, &["{Band}"]).await;
}

#[tokio::test]
async fn arcgis_is_read_from_its_cache_or_else_exported() {
    let service = Service::start();
    let cache = |wkid: u32, origin: [f64; 2], resolution: f64| {
        let lods = Vec::from_iter(
            (2..5).map(|level| json!({"level": level, "resolution": resolution / f64::from(1 << level)})),
        );
        let reference = json!({"wkid": wkid});
        json!({
            "singleFusedMapCache": true, "capabilities": "Map,Query",
            "fullExtent": {"xmin": "NaN", "ymin": "NaN", "xmax": "NaN", "ymax": "NaN", "spatialReference": reference},
            "tileInfo": {"rows": 256, "cols": 256, "origin": {"x": origin[0], "y": origin[1]}, "spatialReference": reference, "lods": lods},
        })
    };
    let server = MapService::start(move |asked| {
        assert_eq!(asked.get("token"), "k3y+of-the-user");
        let description = match &*asked.path[0] {
            "web" => cache(102_100, [-20_037_508.342_787, 20_037_508.342_787], 156_543.033_928),
            "degrees" => cache(4326, [-400.0, 400.0], 1.0),
            "national" => cache(27_700, [0.0, 0.0], 1000.0),
            _ => merged(cache(27_700, [0.0, 0.0], 1000.0), json!({"capabilities": "Map,TilesOnly"})),
        };
        match (&*asked.path[0], asked.path.get(2).map(String::as_str)) {
            (_, None) if asked.get("f") == "json" => (200, description.to_string().into()),
            (kind, Some("tile")) if asked.get("blanktile") == "false" => {
                let [level, row, column]: [u32; 3] = Question::numbers(&asked.path[3..]);
                let side = 256.0 / f64::from(1 << level);
                let (west, north) = (f64::from(column) * side - 400.0, 400.0 - f64::from(row) * side);
                let picture = if kind == "web" {
                    mercator(256, [level, column, row])
                } else {
                    geographic(256, [west, north - side, west + side, north])
                };
                (200, picture)
            }
            (_, Some("export"))
                if ["f", "bboxsr", "imagesr"].map(|name| asked.get(name)) == ["image", "4326", "4326"] =>
            {
                (200, geographic(256, Question::numbers(asked.get("bbox").split(','))))
            }
            _ => (400, Vec::new()),
        }
    })
    .await;
    let layer =
        |name: &str| json!({"type": "arcgis", "url": format!("{}/{name}/MapServer?token={KEY}&f=pjson", server.url)});
    for (layer, operation) in [
        (layer("web"), "/tile/"),
        (layer("degrees"), "/tile/"),
        (layer("national"), "/export?"),
        (merged(layer("web"), json!({"layers": "0,2"})), "layers=show:0,2"),
    ] {
        assert_in_place(&service, layer).await;
        assert!(server.requests().iter().all(|url| url.contains(operation) || url.contains("f=json")), "{operation}");
    }
    assert_refused(&service, layer("hosted"), 422, &["unsupported CRS wkid 27700"]).await;
}

/// The first part of the path says how the rest names a tile.
async fn tile_server() -> MapService {
    MapService::start(|asked| {
        let numbers = || Question::numbers::<u32, 3>(&asked.path[2..]);
        let picture = match &*asked.path[0] {
            "south" => mercator(256, [numbers()[0], numbers()[1], (1 << numbers()[0]) - 1 - numbers()[2]]),
            "quad" => {
                let step = |[level, x, y]: [u32; 3], digit: u8| {
                    [level + 1, 2 * x + u32::from(digit & 1), 2 * y + u32::from(digit >> 1 & 1)]
                };
                mercator(256, asked.path[2].bytes().fold([0; 3], step))
            }
            "box" => geographic(256, Question::numbers(asked.get("b").split(','))),
            size => mercator(size.parse().unwrap(), numbers()),
        };
        (200, picture)
    })
    .await
}

#[tokio::test]
async fn templates_count_tiles_in_every_usual_way() {
    let (service, server) = (Service::start(), tile_server().await);
    let xyz = |path: &str, members| merged(json!({"type": "xyz", "url": format!("{}/{path}", server.url)}), members);
    assert_in_place(&service, xyz("south/-/{z}/{x}/{-y}", json!({}))).await;
    assert_in_place(&service, xyz("quad/-/{quadkey}", json!({}))).await;
    assert_in_place(&service, xyz("box?b={bbox}", json!({"tiling": "geographic"}))).await;

    let deepest =
        || server.requests().iter().filter_map(|url| url.split('/').nth(3)?.parse::<u32>().ok()).max().unwrap();
    server.requests();
    assert_in_place(&service, xyz("256/-/{z}/{x}/{y}", json!({}))).await;
    let of_small_tiles = deepest();
    assert_in_place(&service, xyz("512/-/{TileMatrix}/{TileCol}/{TileRow}", json!({"tileSize": 512}))).await;
    assert_eq!(deepest(), of_small_tiles - 1);

    assert_in_place(&service, xyz("256/{s}/{z}/{x}/{y}", json!({"subdomains": ["t0", "t1"]}))).await;
    let used = std::collections::BTreeSet::from_iter(server.requests().iter().map(|url| url[5..7].to_owned()));
    assert_eq!(Vec::from_iter(used), ["t0", "t1"]);
    for (layer, member) in [
        (xyz("{z}/{x}", json!({})), "url"),
        (xyz("{z}/{x}/{y}/{key}", json!({})), "url"),
        (xyz("{s}/{z}/{x}/{y}", json!({"subdomains": ["a/.."]})), "subdomains"),
        (xyz("{z}/{x}/{y}", json!({"subdomains": "12"})), "subdomains"),
        (xyz("{z}/{x}/{y}", json!({"tileSize": 1})), "tileSize"),
    ] {
        assert_refused(&service, layer, 422, &[&format!("globe.imagery[0].{member}:")]).await;
    }
}

#[tokio::test]
async fn tilejson_gives_the_scheme_the_bounds_and_the_levels() {
    let (service, server) = (Service::start(), tile_server().await);
    let tiles = ["a", "b"].map(|host| format!("{}/south/{host}/{{z}}/{{x}}/{{y}}", server.url));
    let described = json!({"tilejson": "3.0.0", "tiles": tiles, "scheme": "tms", "bounds": [100, 0, 140, 70], "maxzoom": 2, "minzoom": "odd"});
    service.write("set.json", described.to_string());
    let layer = json!({"type": "tilejson", "url": "set.json"});
    assert_cells_meet(&service, &layer, CORNERS[0]).await;
    assert!(server.requests().iter().all(|url| url.as_bytes()[9] <= b'2'));
    assert_color(&service.picture(over(&json!([layer]), CORNERS[1])).await, MIDDLE, WHITE);
    assert!(server.requests().is_empty());

    service.write("near/0/0/0.png", solid(RED));
    service.write("near/set.json", json!({"tiles": ["{z}/{x}/{y}.png"]}).to_string());
    assert_color(
        &service.picture(over(&json!([{"type": "tilejson", "url": "near/set.json"}]), CORNERS[1])).await,
        MIDDLE,
        RED,
    );
    service.write("set.json", merged(described, json!({"vector_layers": [{"id": "sea"}]})).to_string());
    assert_refused(&service, layer, 422, &["set.json", "vector tiles"]).await;
}
