//! GeoTIFF as imagery. GDAL writes the files.

use image::RgbaImage;
use serde_json::{Value, json};

use crate::support::earth::A;
use crate::support::fixtures::words;
use crate::support::maps::{assert_cells_meet, cell};
use crate::support::rasters::*;
use crate::support::service::{MIDDLE, Service};
use crate::support::*;

const CENTRE: [f64; 2] = [10.0, 50.0];
/// Pixels of a thousandth of a degree, in numbers that leave part tiles and an odd half.
const SHEET: ([f64; 4], [u32; 2]) = ([9.85, 49.863, 10.151, 50.14], [301, 277]);

/// On the flat map, with pixels of so many degrees.
fn view(layer: Value, [longitude, latitude]: [f64; 2], pixel: f64) -> Value {
    let camera = json!({"position": [longitude, latitude, (161.0 * pixel).to_radians() * A]});
    plain(json!({"mode": "2d", "globe": {"imagery": [merged(json!({"type": "geotiff"}), layer)]}, "camera": camera}))
}

async fn look(service: &Service, url: &str, members: Value) -> RgbaImage {
    service.picture(view(merged(json!({"url": url}), members), CENTRE, 0.001)).await
}

fn waves([longitude, latitude]: [f64; 2]) -> [f64; 3] {
    [longitude * 200.0, latitude * 200.0, (longitude + latitude) * 90.0]
        .map(|angle| (128.0 + 110.0 * angle.sin()).round())
}

/// The waves change by up to 22 from one pixel to the next.
#[track_caller]
fn assert_waves(picture: &RgbaImage, what: &str, tolerance: u8, shown: impl Fn([f64; 3]) -> [f64; 3]) {
    for (x, y, found) in picture.enumerate_pixels() {
        let place = [CENTRE[0] + (f64::from(x) - 80.0) / 1e3, CENTRE[1] - (f64::from(y) - 60.0) / 1e3];
        let [r, g, b] = shown(waves(place)).map(|channel| channel.round() as u8);
        assert!(is_near(found.0, [r, g, b, 255], tolerance), "{what} at {x}, {y}: {found:?} is not {:?}", [r, g, b]);
    }
}

fn options(list: &str) -> String {
    list.split(' ').map(|word| if word.contains('=') { format!("-co {word} ") } else { format!("{word} ") }).collect()
}

#[tokio::test]
async fn every_layout_and_compression_gives_the_same_picture() {
    let service = Service::start();
    geotiff(&service, "plain.tif", SHEET, "-ot Byte", waves);
    let plain = look(&service, "plain.tif", json!({})).await;
    assert_waves(&plain, "plain", 5, |color| color);
    let lossless = [
        "BLOCKYSIZE=277 INTERLEAVE=BAND",
        "COMPRESS=LZW PREDICTOR=2 BLOCKYSIZE=7",
        "COMPRESS=PACKBITS TILED=YES BLOCKXSIZE=16 BLOCKYSIZE=48",
        "COMPRESS=ZSTD BIGTIFF=YES ENDIANNESS=BIG TILED=YES INTERLEAVE=BAND",
        "COMPRESS=WEBP WEBP_LOSSLESS=YES",
        "COMPRESS=LERC_DEFLATE TILED=YES",
        "-of COG COMPRESS=DEFLATE BLOCKSIZE=128",
        "-ot UInt16 COMPRESS=LZW PREDICTOR=2 ENDIANNESS=BIG",
        "-ot UInt16 NBITS=12",
        "-ot Int32 COMPRESS=DEFLATE PREDICTOR=2",
        "-ot Float32 COMPRESS=DEFLATE PREDICTOR=3",
        "-ot Float32 NBITS=16",
        "-ot Float32 COMPRESS=LERC_ZSTD INTERLEAVE=BAND",
        "-ot Float64 COMPRESS=ZSTD PREDICTOR=3 TILED=YES",
        "-b 3 -b 2 -b 1 -colorinterp blue,green,red PHOTOMETRIC=MINISBLACK",
    ];
    for (i, list) in lossless.iter().enumerate() {
        gdal(&service, &format!("gdal_translate {} plain.tif {i}.tif", options(list)));
        assert!(look(&service, &format!("{i}.tif"), json!({"range": [0, 255]})).await == plain, "{list}");
    }
    let lossy = [
        "COMPRESS=JPEG JPEG_QUALITY=95",
        "COMPRESS=JPEG JPEG_QUALITY=95 INTERLEAVE=BAND TILED=YES",
        "COMPRESS=JPEG JPEG_QUALITY=95 PHOTOMETRIC=YCBCR",
        "-b 1 -b 2 -b 3 -b mask -colorinterp_4 alpha COMPRESS=JPEG JPEG_QUALITY=95 TILED=YES",
        "-of COG COMPRESS=JPEG QUALITY=95",
    ];
    for (i, list) in lossy.iter().enumerate() {
        gdal(&service, &format!("gdal_translate {} plain.tif lossy{i}.tif", options(list)));
        assert_waves(&look(&service, &format!("lossy{i}.tif"), json!({})).await, list, 18, |color| color);
    }
}

#[tokio::test]
async fn each_coordinate_system_puts_pixels_in_their_place() {
    let service = Service::start();
    geotiff(&service, "plain.tif", SHEET, "-ot Byte", waves);
    let in_feet = "+proj=tmerc~+lon_0=12~+lat_0=48~+k=0.9999~+x_0=200000~+y_0=5000~+ellps=GRS80~+units=us-ft";
    let systems =
        ["EPSG:32632", "EPSG:25833", "EPSG:3857", "EPSG:3395", "EPSG:4258", "+proj=utm~+zone=31~+ellps=WGS84", in_feet];
    for (i, system) in systems.iter().enumerate() {
        gdal(&service, &format!("gdalwarp -t_srs {system} -r cubic -ts 600 600 plain.tif {i}.tif"));
        assert_waves(&look(&service, &format!("{i}.tif"), json!({})).await, system, 6, |color| color);
    }
    gdal(&service, "gdal_translate -mo AREA_OR_POINT=Point plain.tif point.tif");
    gdal(&service, "gdal_translate -co GEOTIFF_KEYS_FLAVOR=ESRI_PE 2.tif esri.tif");
    let [west, south, east, north] = SHEET.0;
    geotiff(&service, "south-up.tif", ([west, north, east, south], SHEET.1), "-ot Byte", waves);
    let (origin, across, down) = ([9.72, 50.04], [0.0008, 0.0006], [0.0006, -0.0008]);
    let turned = |[x, y]: [f64; 2]| waves([0, 1].map(|i| origin[i] + x * across[i] + (400.0 - y) * down[i]));
    geotiff(&service, "square.tif", ([0.0, 0.0, 400.0, 400.0], [400, 400]), "-ot Byte", turned);
    let matrix = [0, 1].map(|i| format!("{},{},{}", origin[i], across[i], down[i])).join(",");
    service.write("square.tif.aux.xml", format!("<PAMDataset><GeoTransform>{matrix}</GeoTransform></PAMDataset>"));
    gdal(&service, "gdal_translate square.tif turned.tif");
    for url in ["turned.tif", "point.tif", "esri.tif", "south-up.tif"] {
        assert_waves(&look(&service, url, json!({})).await, url, 6, |color| color);
    }
}

#[tokio::test]
async fn a_file_may_go_round_the_globe_or_across_the_antimeridian() {
    let service = Service::start();
    let cells = |[longitude, latitude]: [f64; 2]| cell([(longitude + 180.0) % 360.0 - 180.0, latitude]).map(f64::from);
    geotiff(&service, "round.tif", ([0.0, -90.0, 360.0, 90.0], [720, 360]), "-ot Byte -b 1 -b 2 -b 3", cells);
    geotiff(&service, "across.tif", ([165.0, -25.0, 195.0, -5.0], [120, 80]), "-ot Byte -b 1 -b 2 -b 3", cells);
    gdal(&service, "gdalwarp -t_srs EPSG:32760 across.tif utm.tif");
    for (url, corner) in [
        ("round.tif", [0.0, 40.0]),
        ("round.tif", [-120.0, -70.0]),
        ("across.tif", [170.0, -10.0]),
        ("across.tif", [-170.0, -20.0]),
        ("utm.tif", [170.0, -20.0]),
        ("utm.tif", [-170.0, -10.0]),
    ] {
        assert_cells_meet(&service, &json!({"type": "geotiff", "url": url}), corner).await;
    }
}

#[tokio::test]
async fn no_data_alpha_and_masks_show_what_lies_beneath() {
    let service = Service::start();
    let east_half = |[longitude, _]: [f64; 2]| if longitude > 10.0 { [255.0, 0.0, 0.0, 255.0] } else { [0.0; 4] };
    geotiff(&service, "alpha.tif", SHEET, "-ot Byte -colorinterp red,green,blue,alpha", east_half);
    let files = [
        ("-b 1 -b 2 -b 3 -a_nodata 0", json!({})),
        ("-b 1 -b 2 -b 3", json!({"noData": 0})),
        ("-of COG COMPRESS=JPEG BLOCKSIZE=128", json!({})),
        ("COMPRESS=LERC", json!({})),
        ("COMPRESS=WEBP WEBP_LOSSLESS=YES", json!({})),
        ("-ot UInt16 -scale 0 255 0 65535", json!({})),
        ("-srcwin 150 0 151 277", json!({})),
        ("TILED=YES BLOCKXSIZE=32 BLOCKYSIZE=32 SPARSE_OK=YES", json!({})),
    ];
    for (i, (list, members)) in files.into_iter().enumerate() {
        gdal(&service, &format!("gdal_translate {} alpha.tif {i}.tif", options(list)));
        let layer = merged(json!({"url": format!("{i}.tif")}), members);
        for (pixel, beside) in [(0.001, 12), (0.008, 8)] {
            let picture = service.picture(view(layer.clone(), CENTRE, pixel)).await;
            let [west, east] = [80 - beside, 80 + beside].map(|x| picture[(x, 60)].0);
            assert!(west == WHITE && is_near(east, RED, 12), "{list} at {pixel}: {west:?}, {east:?}");
            assert!(
                pixel < 0.008 || picture[(0, 0)].0 == WHITE && picture[(160, 60)].0 == WHITE,
                "it is not stretched"
            );
        }
    }
    geotiff(&service, "half.tif", SHEET, "-ot Byte -colorinterp gray,alpha", |_| [0.0, 128.0]);
    assert_color(&look(&service, "half.tif", json!({})).await, MIDDLE, [127, 127, 127, 255]);
}

#[tokio::test]
async fn palettes_bands_and_ranges_give_the_colours() {
    let service = Service::start();
    geotiff(&service, "wide.tif", SHEET, "-ot Int16", |place| waves(place).map(|value| value * 10.0 - 500.0));
    let chosen = look(&service, "wide.tif", json!({"bands": [3, 1, 2], "range": [-500, 2050]})).await;
    assert_waves(&chosen, "bands", 5, |[r, g, b]| [b, r, g]);
    let stretched = look(&service, "wide.tif", json!({})).await;
    assert_waves(&stretched, "colours", 7, |color| color.map(|value| (value - 18.0) * 255.0 / 220.0));
    let grey = look(&service, "wide.tif", json!({"bands": [2]})).await;
    assert_waves(&grey, "stretched over its own values", 7, |[_, g, _]| [(g - 18.0) * 255.0 / 220.0; 3]);

    geotiff(&service, "classes.tif", SHEET, "-ot Byte", |[longitude, latitude]| {
        [f64::from(u8::from(longitude > 10.0) + 2 * u8::from(latitude > 50.0))]
    });
    let entries = [RED, GREEN, BLUE, BLACK].map(|[r, g, b, _]| format!("<Entry c1='{r}' c2='{g}' c3='{b}' c4='255'/>"));
    let band = format!("<ColorInterp>Palette</ColorInterp><ColorTable>{}</ColorTable>", entries.concat());
    service.write(
        "classes.tif.aux.xml",
        format!("<PAMDataset><PAMRasterBand band='1'>{band}</PAMRasterBand></PAMDataset>"),
    );
    for bits in [2, 8] {
        gdal(&service, &format!("gdal_translate -co NBITS={bits} -a_nodata 3 classes.tif {bits}.tif"));
        let picture = look(&service, &format!("{bits}.tif"), json!({})).await;
        for (pixel, color) in [([70, 70], RED), ([90, 70], GREEN), ([70, 50], BLUE), ([90, 50], WHITE)] {
            assert_color(&picture, pixel, color);
        }
    }
}

#[tokio::test]
async fn overviews_that_a_file_lacks_are_made_and_its_strips_are_read_together() {
    let service = Service::start();
    let stripes =
        |[longitude, latitude]: [f64; 2]| [(longitude * 1e3).floor() % 2.0 * 200.0, (latitude - 49.5) * 200.0, 0.0];
    geotiff(
        &service,
        "a.tif",
        ([9.5, 49.5, 10.5, 50.5], [1000, 1000]),
        "-ot Byte -co COMPRESS=LZW -co BLOCKYSIZE=1",
        stripes,
    );
    let server = RangeServer::of(std::fs::read(service.folder.path().join("assets/a.tif")).unwrap()).await;
    let picture = service.picture(view(json!({"url": server.url}), CENTRE, 0.02)).await;
    for (pixel, green) in [([80, 60], 100), ([61, 40], 180), ([99, 80], 20)] {
        assert_color(&picture, pixel, [100, green, 0, 255]);
    }
    assert!(server.ranges().len() <= 6);
}

#[tokio::test]
async fn a_view_of_two_gigabytes_reads_only_what_it_shows() {
    // 46,336 pixels a side over 4.6336° from 8° E, 52° N, in grey tiles of 256, each as bright as its level and column.
    const TILE: usize = 256 * 256;
    let sides = Vec::from_iter((0..9).map(|level| 46_336 >> level));
    let across = |level: usize| usize::div_ceil(sides[level], 256);
    let firsts = Vec::from_iter((0..=9).map(|level| (0..level).map(|finer| across(finer).pow(2)).sum::<usize>()));
    let (count, tables, data) = (firsts[9], 4096, 1 << 20);
    let mut head = b"II*\0\x80\0\0\0".to_vec();
    head.extend(bytemuck::cast_slice(&[1e-4, 1e-4, 0.0, 0.0, 0.0, 0.0, 8.0, 52.0, 0.0f64]));
    head.extend(bytemuck::cast_slice(&[1, 1, 0, 2, 1024, 0, 1, 2, 2048, 0, 1, 4326u16]));
    for (level, &side) in sides.iter().enumerate() {
        let (first, tiles) = (firsts[level], across(level).pow(2));
        let [offsets, lengths] =
            if tiles == 1 { [data + first * TILE, TILE] } else { [0, count].map(|skip| tables + 4 * (skip + first)) };
        let single = [(254, usize::from(level > 0)), (256, side), (257, side), (258, 8), (322, 256), (323, 256)];
        let lists = [
            (324, 4, tiles, offsets),
            (325, 4, tiles, lengths),
            (33_550, 12, 3, 8),
            (33_922, 12, 6, 32),
            (34_735, 3, 12, 80),
        ];
        head.resize(128 + 256 * level, 0);
        head.extend(11u16.to_le_bytes());
        for (tag, kind, count, value) in single.map(|(tag, value)| (tag, 4, 1, value)).into_iter().chain(lists) {
            head.extend(words(&[tag + (kind << 16), count, value]));
        }
        head.extend(words(&[if level == 8 { 0 } else { 128 + 256 * (level + 1) }]));
    }
    head.resize(tables, 0);
    head.extend(words(&Vec::from_iter((0..count).map(|tile| data + tile * TILE).chain((0..count).map(|_| TILE)))));
    head.resize(data, 0);
    let tile_at = |offset: u64| {
        let tile = (offset as usize - data) / TILE;
        let level = firsts.partition_point(|&first| first <= tile) - 1;
        [level, (tile - firsts[level]) % across(level), (tile - firsts[level]) / across(level)]
    };
    let greys = Vec::from_iter(
        (0..count).map(|tile| tile_at((data + tile * TILE) as u64)).map(|[level, x, _]| (level * 20 + x) as u8),
    );
    let length = (data + count * TILE) as u64;
    let byte = move |at: usize| head.get(at).copied().unwrap_or_else(|| greys[(at - data) / TILE]);
    let server =
        RangeServer::start(length, move |start, end| (start as usize..end as usize).map(&byte).collect()).await;
    assert!(length > 2 << 30);

    let service = Service::start();
    // The middle of column 100 and row 90, from near and from far.
    for (pixel, most_tiles) in [(1e-4, 16), (0.04, 8)] {
        let picture = service.picture(view(json!({"url": server.url}), [10.5728, 49.6832], pixel)).await;
        let ranges = server.ranges();
        let read = Vec::from_iter(ranges.iter().filter(|range| range[0] >= data as u64).map(|range| tile_at(range[0])));
        assert!(
            ranges.iter().map(|[start, end]| end - start).sum::<u64>() <= (most_tiles + 2) * TILE as u64,
            "{ranges:?}"
        );
        if pixel < 0.01 {
            assert!(
                read.iter().all(|&[level, x, y]| level == 0 && x.abs_diff(100) <= 2 && y.abs_diff(90) <= 2),
                "{read:?}"
            );
            assert_eq!(picture[MIDDLE.into()].0, [100, 100, 100, 255]);
        } else {
            assert!(read.iter().all(|&[level, ..]| level >= 7) && picture[MIDDLE.into()][0] >= 140, "{read:?}");
        }
    }
}

#[tokio::test]
async fn what_cannot_be_drawn_is_named() {
    let service = Service::start();
    geotiff(&service, "plain.tif", SHEET, "-ot Byte", waves);
    let problem = async |layer| service.render(view(layer, CENTRE, 0.002)).await;
    for (i, (list, words)) in [
        ("-a_srs EPSG:27700", "coordinate system (EPSG:27700, \"OSGB"),
        ("-a_srs EPSG:4267", "coordinate system (EPSG:4267"),
        ("-a_srs +proj=laea~+ellps=WGS84", "is not supported: only geographic, Mercator and UTM"),
        ("-a_srs +proj=utm~+zone=32~+ellps=intl", "is not supported: only geographic, Mercator and UTM"),
        ("-a_ullr 500000 5000000 510000 4990000", "lie outside its coordinate system"),
        ("-co PROFILE=BASELINE", "no georeference"),
        ("-gcp 0 0 9 50 -gcp 9 0 10 50 -gcp 0 9 9 49", "control points"),
        ("-co COMPRESS=LZMA", "LZMA compression is not supported"),
        ("-ot CFloat32", "complex numbers"),
    ]
    .into_iter()
    .enumerate()
    {
        gdal(&service, &format!("gdal_translate {list} plain.tif {i}.tif"));
        problem(json!({"url": format!("{i}.tif")})).await.assert_problem(422, &["globe.imagery[0].url", words]);
    }
    gdal(
        &service,
        "gdal_create -outsize 30000 20000 -co TILED=YES -co SPARSE_OK=YES -a_srs EPSG:4326 -a_ullr 9 51 11 49 vast.tif",
    );
    problem(json!({"url": "vast.tif"})).await.assert_problem(422, &["500 megapixels and too few overviews"]);
    let whole = std::fs::read(service.folder.path().join("assets/plain.tif")).unwrap();
    service.write("cut.tif", &whole[..whole.len() / 2]);
    service.write("page.tif", "<html>");
    problem(json!({"url": "cut.tif"})).await.assert_problem(422, &["cut.tif", "cut short"]);
    problem(json!({"url": "page.tif"})).await.assert_problem(422, &["page.tif", "is not a TIFF"]);
    problem(json!({"url": "absent.tif"})).await.assert_problem(422, &["absent.tif", "not found"]);
    problem(json!({"url": "plain.tif", "bands": [4]})).await.assert_problem(422, &["has no band 4"]);
    problem(json!({"url": "plain.tif", "bands": [0]})).await.assert_problem(422, &["globe.imagery[0].bands"]);
    problem(json!({"url": "plain.tif", "range": [1, 1]})).await.assert_problem(422, &["globe.imagery[0].range"]);
}

#[tokio::test]
async fn a_sphere_is_not_taken_for_the_ellipsoid_nor_a_shifted_datum_for_wgs84() {
    let service = Service::start();
    geotiff(&service, "plain.tif", SHEET, "-ot Byte", waves);
    gdal(&service, "gdalwarp -r cubic -t_srs +proj=merc~+a=6378137~+b=6378137 plain.tif sphere.tif");
    assert_waves(&look(&service, "sphere.tif", json!({})).await, "sphere", 12, |color| color);
    gdal(&service, "gdalwarp -t_srs +proj=utm~+zone=32~+ellps=GRS80~+towgs84=-199,74,246 plain.tif shifted.tif");
    service.render(view(json!({"url": "shifted.tif"}), CENTRE, 0.001)).await.assert_problem(422, &["not supported"]);
}

#[tokio::test]
async fn a_range_is_found_for_data_that_covers_little_of_its_file() {
    let service = Service::start();
    let depth = |[x, y]: [f64; 2]| [if x < 10.03 && y > 49.97 { 1.0 + f64::from(x > 10.015) } else { -9.0 }];
    geotiff(
        &service,
        "flood.tif",
        ([10.0, 49.0, 11.0, 50.0], [1000, 1000]),
        "-a_nodata -9 -co TILED=YES -co BLOCKXSIZE=64 -co BLOCKYSIZE=64",
        depth,
    );
    let mut scene = view(json!({"url": "flood.tif"}), CENTRE, 0.001);
    scene["globe"]["baseColor"] = "blue".into();
    let picture = service.picture(scene).await;
    for (x, color) in [(87, BLACK), (103, WHITE), (120, BLUE)] {
        assert_color(&picture, [x, 75], color);
    }
}
