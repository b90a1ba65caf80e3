use farglobe_geo::TileId;

use super::*;

const WMS: &str = "<?xml version='1.0' encoding='ISO-8859-1'?><!DOCTYPE a SYSTEM 'a.dtd' [<!ELEMENT b EMPTY>]>\
    <WMT_MS_Capabilities version='1.1.1'><Capability><Request><GetMap><Format>image/png</Format></GetMap></Request>\
    <Layer><SRS>EPSG:2056 EPSG:4326</SRS><LatLonBoundingBox minx='170' miny='-20' maxx='190' maxy='-10'/>\
    <Attribution><Title>Ann</Title></Attribution><Layer><Name>a</Name><SRS>EPSG:900913</SRS>\
    <Extent name='time'>2001-01-31/2002-01-01/P1M</Extent></Layer></Layer></Capability></WMT_MS_Capabilities>";
const WMTS: &str = "<Capabilities><Contents><Layer><Identifier>a</Identifier><WGS84BoundingBox><LowerCorner>-10 -10\
    </LowerCorner><UpperCorner>10 10</UpperCorner></WGS84BoundingBox></Layer><TileMatrixSet><Identifier>s</Identifier>\
    <SupportedCRS>urn:ogc:def:crs:EPSG:6.18:3:3857</SupportedCRS><TileMatrix><ScaleDenominator>559082264.03</ScaleDenominator>\
    <TopLeftCorner>-20037508.34 -20037508.34</TopLeftCorner><TileWidth>256</TileWidth><TileHeight>256</TileHeight>\
    <MatrixWidth>1</MatrixWidth><MatrixHeight>1</MatrixHeight></TileMatrix></TileMatrixSet></Contents></Capabilities>";
const ARCGIS: &str = r#"{"fullExtent": {"xmin": -10, "ymin": -10, "xmax": 10, "ymax": 10, "spatialReference": {"wkid": 4326}},
    "tileInfo": {"rows": 256, "cols": 256, "origin": {"x": -400, "y": 400}, "spatialReference": {"wkid": 4326},
    "lods": [{"level": 0, "resolution": 0.125}]}}"#;
const TILE_JSON: &str =
    r#"{"tiles": ["{z}/{x}/{y}"], "bounds": [-10, -10, 10, 10], "attribution": "<b>é</b> &amp; <![CDATA[x"}"#;

fn parse<D: Description>(bytes: &[u8]) -> Result<D> {
    D::parse(bytes, &Claim::unlimited())
}

#[test]
fn a_wms_layer_inherits() {
    let layer = parse::<WmsCapabilities>(WMS.as_bytes()).unwrap().layers.remove(0);
    assert_eq!((&*layer.systems.join(" "), &*layer.credit), ("EPSG:4326 EPSG:900913", "Ann"));
    assert_eq!(layer.area.unwrap().to_degrees().map(f64::round), [170.0, -20.0, -170.0, -10.0]);
}

#[test]
fn a_top_left_corner_that_has_lost_its_sign_is_read() {
    let grid = parse::<WmtsCapabilities>(WMTS.as_bytes()).unwrap().sets.remove("s").unwrap().unwrap().grid;
    assert_eq!(grid.extent(0).to_degrees().map(|edge| (edge * 100.0).round()), [-18000.0, -8505.0, 18000.0, 8505.0]);
}

#[test]
fn the_time_asked_for_is_the_latest_that_has_come() {
    for (list, now, expected) in [
        ("2001-01-31/2002-01-01/P1M", "2001-03-30T00:00:00Z", "2001-02-28"),
        ("2001-01-31/2002-01-01/P1M", "2030-01-01T00:00:00Z", "2001-12-31"),
        ("1995-01-01/2013-12-31/PT5M", "2006-06-23T03:14:59Z", "2006-06-23T03:10:00Z"),
        ("2003,2001,2002", "2002-07-01T00:00:00Z", "2002"),
        ("2003,2001,2002", "1990-01-01T00:00:00Z", "2001"),
        ("2020-01/present/P1M", "2024-05-05T00:00:00Z", "2024-05"),
        ("2020-01-01T00:00:00.000Z, 2021-01-01T00:00:00.000Z", "2020-06-01T00:00:00Z", "2020-01-01T00:00:00.000Z"),
    ] {
        let seconds = now.parse::<jiff::Timestamp>().unwrap().as_second() as f64;
        assert_eq!(Times::parse([list].into_iter()).at(seconds).unwrap(), expected);
    }
}

#[test]
fn scrambled_descriptions_give_an_error_or_something_sound() {
    let check_area = |area: Option<farglobe_geo::Rectangle>| {
        assert!(area.is_none_or(|area| area.width() > 0.0 && area.height() > 0.0))
    };
    let check_set = |set: &MatrixSet| {
        let first = set.grid.rectangle(TileId::ROOTS[0]);
        assert!(first.width() > 0.0 && first.height() >= 0.0 && set.grid.extent(0).south.is_finite());
        assert!(set.grid.covering(&set.grid.tiling.extent(), 0).next().is_some());
    };
    let mut random = fastrand::Rng::with_seed(8);
    let mut read = 0;
    for text in [WMS, WMTS, ARCGIS, TILE_JSON].repeat(2000) {
        let mut bytes = text.as_bytes().to_vec();
        for _ in 0..random.u8(1..4) {
            let at = random.usize(..bytes.len());
            bytes[at] = if random.bool() { random.u8(..) } else { *random.choice(b"0199e-./").unwrap() };
        }
        drop((complaint(&bytes), plain_text(&String::from_utf8_lossy(&bytes))));
        for layer in parse::<WmsCapabilities>(&bytes).inspect(|_| read += 1).map_or(Vec::new(), |all| all.layers) {
            check_area(layer.area);
            drop((layer.times.at(1e9), layer.times.span()));
        }
        if let Ok(all) = parse::<WmtsCapabilities>(&bytes).inspect(|_| read += 1) {
            all.layers.iter().for_each(|layer| check_area(layer.area));
            all.sets.values().flatten().for_each(check_set);
        }
        if let Ok(service) = parse::<ArcGisService>(&bytes).inspect(|_| read += 1) {
            check_area(service.area);
            service.cache.iter().flatten().for_each(check_set);
        }
        check_area(parse::<TileJson>(&bytes).inspect(|_| read += 1).ok().map(|json| json.area));
    }
    assert!((500..7000).contains(&read), "{read}");
}
