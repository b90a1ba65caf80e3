//! Map services on loopback, all of which show the same chequered world.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::earth::A;
use super::fixtures::png;
use super::scripted::Scripted;
use super::service::{MIDDLE, Service, write};
use super::{is_near, plain};

/// Each cell of 10° has a colour of its own.
pub fn cell([longitude, latitude]: [f64; 2]) -> [u8; 4] {
    let [x, y] = [longitude + 180.0, latitude + 90.0].map(|degrees| (degrees / 10.0).floor() as u32);
    [(x % 6 * 50) as u8, (y % 6 * 50) as u8, (x / 6 * 40 + y / 6 * 12) as u8, 255]
}

/// Of west, south, east and north in degrees.
pub fn geographic(size: u32, [west, south, east, north]: [f64; 4]) -> Vec<u8> {
    let along = |from: f64, to: f64, pixel: u32| from + (to - from) * (f64::from(pixel) + 0.5) / f64::from(size);
    png(size, |x, y| cell([along(west, east, x), along(north, south, y)]))
}

/// A tile of the usual quadtree.
pub fn mercator(size: u32, [level, column, row]: [u32; 3]) -> Vec<u8> {
    let turns = |tile: u32, pixel: u32| (f64::from(tile * size + pixel) + 0.5) / f64::from(size << level) - 0.5;
    let latitude = |y| (-turns(row, y) * std::f64::consts::TAU).sinh().atan().to_degrees();
    png(size, |x, y| cell([turns(column, x) * 360.0, latitude(y)]))
}

/// On the flat map, about a ninth of a degree to the pixel.
pub fn over(imagery: &Value, [longitude, latitude]: [f64; 2]) -> Value {
    let camera = json!({"position": [longitude, latitude, 18f64.to_radians() * A]});
    plain(json!({"mode": "2d", "globe": {"imagery": imagery}, "camera": camera}))
}

/// Looks just inside each of the four cells that meet at a corner.
pub async fn assert_cells_meet(service: &Service, layer: &Value, corner: [f64; 2]) {
    let picture = service.picture(over(&json!([layer]), corner)).await;
    for (x, y) in [(-9, -9), (9, -9), (-9, 9), (9, 9)] {
        let found = picture[(MIDDLE[0].wrapping_add_signed(x), MIDDLE[1].wrapping_add_signed(y))].0;
        let expected = cell([corner[0] + f64::from(x) / 9.0, corner[1] - f64::from(y) / 9.0]);
        assert!(is_near(found, expected, 5), "{layer} at {corner:?}, {x}, {y}: {found:?} is not {expected:?}");
    }
}

pub struct Question {
    pub path: Vec<String>,
    /// Names are in lower case.
    pub query: HashMap<String, String>,
}

impl Question {
    pub fn get(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    pub fn numbers<T: std::str::FromStr, const N: usize>(texts: impl IntoIterator<Item = impl AsRef<str>>) -> [T; N] {
        let numbers = texts.into_iter().filter_map(|text| text.as_ref().parse().ok());
        Vec::from_iter(numbers).try_into().ok().expect("so many numbers")
    }
}

/// Answers as a function says, to parameters whose names may be in any case.
pub struct MapService {
    pub url: String,
    server: Scripted,
}

impl MapService {
    pub async fn start(answer: impl Fn(&Question) -> (u16, Vec<u8>) + Send + Sync + 'static) -> Self {
        let server = Scripted::start(move |asked| {
            let pairs = url::form_urlencoded::parse(asked.query.as_bytes());
            let query: HashMap<_, _> = pairs.map(|(name, value)| (name.to_lowercase(), value.into())).collect();
            assert_eq!(query.len(), pairs.count(), "{} repeats a parameter", asked.query);
            let (status, body) = answer(&Question { path: asked.path.split('/').map(Into::into).collect(), query });
            (StatusCode::from_u16(status).unwrap(), body).into_response()
        })
        .await;
        Self { url: server.url("").trim_end_matches('/').into(), server }
    }

    /// Those since the last call.
    pub fn requests(&self) -> Vec<String> {
        self.server.take().iter().map(|(asked, _)| format!("/{}?{}", asked.path, asked.query)).collect()
    }
}

const MAPPROXY_CONFIGURATION: &str = "
services:
  wms: {srs: ['EPSG:4326', 'CRS:84', 'EPSG:3857'], md: {title: Cells}}
  wmts: {restful: true, kvp: true}
layers:
  - {name: cells, title: Cells, sources: [stored, projected]}
  - {name: flat, title: Flat, sources: [stored]}
  - {name: web, title: Web, sources: [projected]}
  - {name: polar, title: Polar, sources: [polar]}
caches:
  stored: {grids: [halves], sources: [], cache: {type: file, directory: tiles, directory_layout: tms}}
  projected: {grids: [GLOBAL_WEBMERCATOR], sources: [stored], disable_storage: true, meta_size: [1, 1], meta_buffer: 0}
  polar: {grids: [arctic], sources: [stored], disable_storage: true}
grids:
  halves: {srs: 'EPSG:4326', bbox: [-180, -90, 180, 90], origin: nw, tile_size: [360, 360], res: [0.5, 0.25]}
  arctic: {srs: 'EPSG:3413', bbox: [-4000000, -4000000, 4000000, 4000000], origin: nw, num_levels: 3}
globals:
  image: {paletted: false, resampling_method: nearest, max_shrink_factor: 100}
";

/// MapProxy's own server cannot take any free port and say which.
const MAPPROXY_SERVER: &str = "
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server
from mapproxy.wsgiapp import make_wsgi_app
class Server(ThreadingMixIn, WSGIServer): request_queue_size = 64
server = make_server('127.0.0.1', 0, make_wsgi_app('mapproxy.yaml'), Server)
print(server.server_port, flush=True)
server.serve_forever()
";

pub struct MapProxy {
    pub url: String,
    process: Child,
    _folder: TempDir,
}

impl MapProxy {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), "mapproxy.yaml", MAPPROXY_CONFIGURATION);
        for (level, side) in [(0, 180), (1, 90)] {
            for (x, y) in (0..360 / side).flat_map(|x| (0..180 / side).map(move |y| (x, y))) {
                let edges = [x * side - 180, 90 - (y + 1) * side, (x + 1) * side - 180, 90 - y * side].map(f64::from);
                write(folder.path(), &format!("tiles/{level}/{x}/{y}.png"), geographic(360, edges));
            }
        }
        let mut command = Command::new("/usr/bin/python3");
        command.args(["-c", MAPPROXY_SERVER]).current_dir(&folder).stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut process, mut port) = (command.spawn().unwrap(), String::new());
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut port).unwrap();
        let server = Self { url: format!("http://127.0.0.1:{}", port.trim()), process, _folder: folder };
        assert!(!port.is_empty(), "MapProxy did not start: is python3-mapproxy installed?");
        server
    }
}

impl Drop for MapProxy {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
