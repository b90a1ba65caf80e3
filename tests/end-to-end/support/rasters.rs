//! GeoTIFF files, which GDAL writes, and archives of tiles.

use std::process::Command;
use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
use parking_lot::Mutex;

use super::fixtures::gzip;
use super::service::Service;

/// Runs one of GDAL's programs in the assets folder.
pub fn gdal(service: &Service, line: &str) {
    let mut words = line.split_whitespace().map(|word| word.replace('~', " "));
    let mut command = Command::new(words.next().unwrap());
    command
        .args(words)
        .current_dir(service.folder.path().join("assets"))
        .envs([("PROJ_NETWORK", "OFF"), ("GDAL_PAM_ENABLED", "YES")]);
    let output = command.output().expect("gdal-bin is installed");
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
}

/// Writes `name`, in EPSG:4326, with the bands' values at each pixel's centre. `options` go to `gdal_translate`.
pub fn geotiff<const BANDS: usize>(
    service: &Service,
    name: &str,
    ([west, south, east, north], [width, height]): ([f64; 4], [u32; 2]),
    options: &str,
    values: impl Fn([f64; 2]) -> [f64; BANDS],
) {
    let along =
        |from: f64, to: f64, pixel: u32, count: u32| from + (to - from) * (f64::from(pixel) + 0.5) / f64::from(count);
    let pixels = (0..width * height)
        .flat_map(|i| values([along(west, east, i % width, width), along(north, south, i / width, height)]));
    service.write("raw.bin", bytemuck::cast_slice(&Vec::from_iter(pixels.map(|value| value as f32))));
    let header = format!(
        "samples = {width}\nlines = {height}\nbands = {BANDS}\ndata type = 4\ninterleave = bip\nbyte order = 0"
    );
    service.write("raw.hdr", format!("ENVI\n{header}\n"));
    gdal(
        service,
        &format!("gdal_translate -a_srs EPSG:4326 -a_ullr {west} {north} {east} {south} {options} raw.bin {name}"),
    );
}

/// A level, a column and a row from the north, with the tile's file.
pub type Tiles = Vec<([u32; 3], Vec<u8>)>;

/// The cells of a level in the order of a Hilbert curve.
fn hilbert(level: u32) -> Vec<[u32; 2]> {
    let Some(below) = level.checked_sub(1) else { return vec![[0, 0]] };
    let (curve, half) = (hilbert(below), 1 << below);
    let quarter =
        |i, [x, y]: [u32; 2]| [[y, x], [x, y + half], [x + half, y + half], [2 * half - 1 - y, half - 1 - x]][i];
    (0..4).flat_map(|i| curve.iter().map(move |&cell| quarter(i, cell))).collect()
}

/// Of tile number, run, length and offset.
fn directory(entries: &[[usize; 4]]) -> Vec<u8> {
    let mut numbers = vec![entries.len()];
    numbers.extend(entries.iter().scan(0, |last, entry| Some(entry[0] - std::mem::replace(last, entry[0]))));
    numbers.extend([1, 2].into_iter().flat_map(|column| entries.iter().map(move |entry| entry[column])));
    numbers.extend(entries.iter().enumerate().map(|(i, entry)| if i == 0 { entry[3] + 1 } else { 0 }));
    let mut bytes = Vec::new();
    for mut number in numbers {
        while number > 127 {
            bytes.push(number as u8 | 128);
            number >>= 7;
        }
        bytes.push(number as u8);
    }
    gzip(&bytes)
}

/// With a leaf directory for every three tiles, after padding that keeps them out of the first read.
pub fn pmtiles(tiles: &Tiles, kind: u8, bounds: [f64; 4], attribution: &str) -> Vec<u8> {
    let number = |[level, x, y]: [u32; 3]| {
        (4usize.pow(level) - 1) / 3 + hilbert(level).iter().position(|&cell| cell == [x, y]).unwrap()
    };
    let mut sorted = Vec::from_iter(tiles.iter().map(|(tile, file)| (number(*tile), file)));
    sorted.sort();
    let (mut data, mut leaves, mut root) = (Vec::new(), Vec::new(), Vec::new());
    for group in sorted.chunks(3) {
        let leaf = directory(&Vec::from_iter(group.iter().map(|&(number, file)| {
            data.extend(file);
            [number, 1, file.len(), data.len() - file.len()]
        })));
        root.push([group[0].0, 0, leaf.len(), leaves.len()]);
        leaves.extend(leaf);
    }
    let mut metadata = gzip(serde_json::json!({"attribution": attribution}).to_string().as_bytes());
    let (root, mut header, mut end) = (directory(&root), b"PMTiles\x03".to_vec(), 127);
    for (length, padding) in [(root.len(), 0), (metadata.len(), 20_000), (leaves.len(), 0), (data.len(), 0)] {
        header.extend(bytemuck::cast_slice(&[end as u64, length as u64]));
        end += length + padding;
    }
    metadata.extend([0; 20_000]);
    let levels = || tiles.iter().map(|(tile, _)| tile[0] as u8);
    header.resize(96, 0);
    header.extend([1, 2, 1, kind, levels().min().unwrap(), levels().max().unwrap()]);
    header.extend(bytemuck::cast_slice(&bounds.map(|edge| (edge * 1e7) as i32)));
    header.resize(127, 0);
    [header, root, metadata, leaves, data].concat()
}

pub const FLAT_TILES: &str = "CREATE TABLE tiles AS SELECT * FROM given";

/// `statements` make the tables from `given`, which is shaped as `tiles` is.
pub fn mbtiles(tiles: &Tiles, metadata: &[(&str, &str)], statements: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let connection = rusqlite::Connection::open(file.path()).unwrap();
    let tables = "PRAGMA synchronous = 0; CREATE TABLE metadata (name, value); \
                  CREATE TEMP TABLE given (zoom_level, tile_column, tile_row, tile_data)";
    connection.execute_batch(tables).unwrap();
    for &([level, x, y], ref bytes) in tiles {
        connection
            .execute("INSERT INTO given VALUES (?1, ?2, ?3, ?4)", (level, x, (1 << level) - 1 - y, bytes))
            .unwrap();
    }
    for &entry in metadata {
        connection.execute("INSERT INTO metadata VALUES (?1, ?2)", entry).unwrap();
    }
    connection.execute_batch(statements).unwrap();
    std::fs::read(file.path()).unwrap()
}

/// Serves ranges of one file, which need not exist anywhere.
pub struct RangeServer {
    pub url: String,
    seen: Arc<Mutex<Vec<[u64; 2]>>>,
}

impl RangeServer {
    pub async fn start(length: u64, read: impl Fn(u64, u64) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { url: format!("http://{}/file", listener.local_addr().unwrap()), seen: Arc::default() };
        let (seen, read) = (server.seen.clone(), Arc::new(read));
        let answer = async move |headers: HeaderMap| {
            let (first, last) =
                headers["range"].to_str().unwrap().strip_prefix("bytes=").unwrap().split_once('-').unwrap();
            let (start, end) = (first.parse().unwrap(), length.min(last.parse::<u64>().unwrap() + 1));
            seen.lock().push([start, end]);
            let range = format!("bytes {start}-{}/{length}", end - 1);
            (StatusCode::PARTIAL_CONTENT, [("content-range", range)], read(start, end))
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        server
    }

    pub async fn of(file: Vec<u8>) -> Self {
        Self::start(file.len() as u64, move |start, end| file[start as usize..end as usize].into()).await
    }

    /// The starts and ends of those since the last call.
    pub fn ranges(&self) -> Vec<[u64; 2]> {
        std::mem::take(&mut self.seen.lock())
    }
}
