//! Where a GeoTIFF lies, by its keys (OGC GeoTIFF 1.1).

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use farglobe_geo::{Crs, EQUATORIAL_RADIUS, MapOrigin, Rectangle};
use glam::{DAffine2, DVec2, UVec2};

use super::directory::{Directory, Parsed};
use crate::{FormatError, Result, ensure, invalid};

const PIXEL_SCALE: u16 = 33_550;
const TIE_POINTS: u16 = 33_922;
const TRANSFORMATION: u16 = 34_264;
const KEYS: u16 = 34_735;
const REAL_VALUES: u16 = 34_736;
const TEXT_VALUES: u16 = 34_737;

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const CITATION: u16 = 1026;
const GEOGRAPHIC_CRS: u16 = 2048;
const GEOGRAPHIC_CITATION: u16 = 2049;
const PRIME_MERIDIAN_LONGITUDE: u16 = 2061;
const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const TO_WGS84: u16 = 2062;
const ELLIPSOID: u16 = 2056;
const PROJECTED_CRS: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const PROJECTION: u16 = 3074;
const METHOD: u16 = 3075;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const STANDARD_PARALLEL: u16 = 3078;
const ORIGIN_LONGITUDE: u16 = 3080;
const ORIGIN_LATITUDE: u16 = 3081;
const FALSE_EASTING: u16 = 3082;
const FALSE_NORTHING: u16 = 3083;
const ORIGIN_SCALE: u16 = 3092;
const VERTICAL_CRS: u16 = 4096;
const VERTICAL_UNIT: u16 = 4099;
const USER_DEFINED: u16 = 32_767;

pub(super) const FOOT: f64 = 0.3048;
pub(super) const US_SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// WGS84, and the systems that lie within about two metres of it: NAD83 and its realisations, ETRS89, GDA94, GDA2020,
/// CGCS2000, JGD2000, JGD2011, SIRGAS 2000, NZGD2000, RGF93 and SWEREF99.
const LIKE_WGS84: [u16; 18] =
    [4326, 4979, 4269, 4152, 4617, 4759, 6318, 4258, 4937, 4283, 7844, 4490, 4612, 6668, 4674, 4167, 4171, 4619];
/// Runs of EPSG codes for UTM on those: the first and the last, the first's zone, and whether they are southern.
const UTM: [(u16, u16, u16, bool); 13] = [
    (32_601, 32_660, 1, false),
    (32_701, 32_760, 1, true),
    (26_901, 26_923, 1, false),
    (6330, 6348, 1, false),
    (25_828, 25_838, 28, false),
    (3006, 3006, 33, false),
    (3067, 3067, 35, false),
    (28_348, 28_358, 48, true),
    (7846, 7859, 46, true),
    (31_965, 31_976, 11, false),
    (31_977, 31_985, 17, true),
    (3097, 3101, 51, false),
    (6688, 6692, 51, false),
];

#[derive(Debug, Clone, Copy)]
pub struct Georeference {
    pub crs: Crs,
    /// The first pixel's outer corner is at 0.
    pub pixel_from_map: DAffine2,
    /// Holds every pixel. Its longitudes are the file's own, and may pass ±π.
    pub footprint: Rectangle,
    /// In metres, if the keys give one.
    pub(super) vertical_unit: Option<f64>,
}

struct Keys {
    /// Each key, the tag that holds its value, how many there are, and the value or its index.
    entries: Vec<[u64; 4]>,
    reals: Vec<f64>,
    text: bytes::Bytes,
}

impl Georeference {
    pub(super) fn parse(tags: &Directory, size: UVec2) -> Parsed<Self> {
        let entries = tags.integers(KEYS)?.as_chunks().0.iter().skip(1).copied().collect();
        let keys = Keys { entries, reals: tags.reals(REAL_VALUES)?, text: tags.bytes(TEXT_VALUES)? };
        let map_from_pixel =
            match (&*tags.reals(PIXEL_SCALE)?, &*tags.reals(TIE_POINTS)?, &*tags.reals(TRANSFORMATION)?) {
                (&[across, down, ..], &[column, row, _, x, y, ..], _) if across != 0.0 => {
                    DAffine2::from_cols_array(&[across, 0.0, 0.0, -down, x - column * across, y + row * down])
                }
                (.., &[a, b, _, x, c, d, _, y, ..]) => DAffine2::from_cols_array(&[a, c, b, d, x, y]),
                (_, [_, ..], _) => return Err(invalid!("is placed only by control points; warp it first").into()),
                _ => return Err(invalid!("is a TIFF file with no georeference of its own").into()),
            };
        Ok(Self::new(&keys, map_from_pixel, size.as_dvec2())?)
    }

    fn new(keys: &Keys, map_from_pixel: DAffine2, size: DVec2) -> Result<Self> {
        let (crs, unit) = keys.crs()?;
        let to_corner = DVec2::splat(if keys.code(RASTER_TYPE) == Some(2) { -0.5 } else { 0.0 });
        let map_from_pixel =
            DAffine2::from_scale(DVec2::splat(unit)) * map_from_pixel * DAffine2::from_translation(to_corner);
        let pixel_from_map = map_from_pixel.inverse();
        ensure!(map_from_pixel.is_finite() && pixel_from_map.is_finite(), "its pixels have no size");

        let along = (0..=64).map(|step| f64::from(step) / 64.0);
        let outline = along.flat_map(|t| [[t, 0.0], [t, 1.0], [0.0, t], [1.0, t]]).map(|at| DVec2::from(at) * size);
        let (mut low, mut high, mut is_on_earth) = (DVec2::MAX, DVec2::MIN, true);
        for point in outline.map(|pixel| map_from_pixel.transform_point2(pixel)) {
            let place = crs.unproject(point);
            (low, high) = (low.min(place), high.max(place));
            is_on_earth &= match crs {
                Crs::TransverseMercator(origin) => (place.x - origin.longitude).abs() < 1.0,
                // The outer pixels of a grid of points reach past the poles.
                _ => place.x.abs() < TAU + 0.1 && place.y.abs() < FRAC_PI_2 + 0.1,
            } && crs.project(place).distance(point) < 100.0;
        }
        let footprint =
            Rectangle { west: low.x, south: low.y.max(-FRAC_PI_2), east: high.x, north: high.y.min(FRAC_PI_2) };
        ensure!(
            is_on_earth && footprint.width() > 0.0 && footprint.height() > 0.0,
            "its coordinates lie outside its coordinate system"
        );
        Ok(Self { crs, pixel_from_map, footprint, vertical_unit: keys.vertical_unit() })
    }

    /// The footprint, with its west edge within ±π.
    pub fn area(&self) -> Rectangle {
        let own = self.footprint;
        match own.width() > TAU - 1e-9 {
            true => Rectangle { west: -PI, east: PI, ..own },
            false => own.shifted(-TAU * ((own.west + PI) / TAU).floor()),
        }
    }

    /// From longitude and latitude.
    pub fn pixel_at(&self, place: DVec2) -> DVec2 {
        self.pixel_from_map.transform_point2(self.crs.project(place))
    }
}

fn metres_in(unit: u16) -> Option<f64> {
    [1.0, FOOT, US_SURVEY_FOOT].get(usize::from(unit.checked_sub(9001)?)).copied()
}

impl Keys {
    fn find(&self, key: u16, tag: u16) -> Option<[usize; 2]> {
        let entry = self.entries.iter().find(|entry| entry[..2] == [key, tag].map(u64::from))?;
        Some([entry[2], entry[3]].map(|value| usize::from(value as u16)))
    }

    fn code(&self, key: u16) -> Option<u16> {
        self.find(key, 0).map(|[_, code]| code as u16).filter(|code| ![0, USER_DEFINED].contains(code))
    }

    fn real(&self, key: u16) -> Option<f64> {
        self.reals.get(self.find(key, REAL_VALUES)?[1]).copied()
    }

    fn text(&self, key: u16) -> Option<String> {
        let [count, start] = self.find(key, TEXT_VALUES)?;
        let text = self.text.get(start..)?.iter().take(count.min(80)).take_while(|&&byte| !b"|\0".contains(&byte));
        Some(text.map(|&byte| char::from(byte)).collect())
    }

    /// With its unit in metres, or 1 for degrees.
    fn crs(&self) -> Result<(Crs, f64)> {
        ensure!(!self.entries.is_empty(), "does not name its coordinate system");
        let unit = match self.code(LINEAR_UNIT) {
            Some(unit) => metres_in(unit),
            None => self.real(LINEAR_UNIT_SIZE).or(Some(1.0)),
        };
        // ArcGIS gives Web Mercator by its name alone.
        let is_named_web_mercator =
            [CITATION, PROJECTED_CITATION].into_iter().filter_map(|key| self.text(key)).any(|name| {
                ["Web_Mercator", "Pseudo-Mercator", "Pseudo_Mercator", "Google Maps"]
                    .iter()
                    .any(|known| name.contains(known))
            });
        let found = match (self.code(MODEL_TYPE), self.code(PROJECTED_CRS)) {
            (Some(2), _) => self.is_like_wgs84().then_some((Crs::Geographic, 1.0)),
            (_, Some(code)) => projected(code).zip(unit),
            _ if is_named_web_mercator => Some(Crs::WebMercator).zip(unit),
            (None, _) if self.code(GEOGRAPHIC_CRS).is_some() && self.is_unprojected() => {
                self.is_like_wgs84().then_some((Crs::Geographic, 1.0))
            }
            _ => unit.filter(|_| self.is_like_wgs84()).and_then(|unit| Some((self.described(unit)?, unit))),
        };
        found.ok_or_else(|| self.refusal())
    }

    fn vertical_unit(&self) -> Option<f64> {
        // NGVD29, NAVD88 and mean sea level, in feet.
        self.code(VERTICAL_UNIT).and_then(metres_in).or(match self.code(VERTICAL_CRS) {
            Some(5702 | 6360 | 8052) => Some(US_SURVEY_FOOT),
            Some(8050 | 8228) => Some(FOOT),
            _ => None,
        })
    }

    fn is_unprojected(&self) -> bool {
        self.entries.iter().all(|&[key, ..]| key != u64::from(MODEL_TYPE) && !(3072..4096).contains(&key))
    }

    fn is_like_wgs84(&self) -> bool {
        let (grs80, wgs84) = (7019, 7030);
        let by_shape = || {
            let axis = self.real(SEMI_MAJOR_AXIS).map(|axis| (axis - EQUATORIAL_RADIUS).abs() < 0.01);
            self.real(PRIME_MERIDIAN_LONGITUDE).unwrap_or(0.0) == 0.0
                && axis.unwrap_or(self.code(ELLIPSOID).is_some_and(|code| code == grs80 || code == wgs84))
        };
        let shift = self.find(TO_WGS84, REAL_VALUES).and_then(|[_, first]| self.reals.get(first..first + 3));
        let is_shifted = shift.is_some_and(|metres| glam::DVec3::from_slice(metres).length() > 3.0);
        self.code(GEOGRAPHIC_CRS).map_or_else(|| by_shape() && !is_shifted, |code| LIKE_WGS84.contains(&code))
    }

    fn is_on_sphere(&self) -> bool {
        self.real(INVERSE_FLATTENING) == Some(0.0)
            || self.real(SEMI_MINOR_AXIS).is_some_and(|axis| (axis - EQUATORIAL_RADIUS).abs() < 0.01)
    }

    /// A projection that is spelled out in the keys.
    fn described(&self, unit: f64) -> Option<Crs> {
        let real = |key| self.real(key).unwrap_or(0.0);
        let (scale, offset) =
            (self.real(ORIGIN_SCALE).unwrap_or(1.0), DVec2::new(real(FALSE_EASTING), real(FALSE_NORTHING)) * unit);
        match (self.code(PROJECTION), self.code(METHOD)) {
            (_, method) if self.is_on_sphere() => {
                let is_plain = [STANDARD_PARALLEL, ORIGIN_LONGITUDE, ORIGIN_LATITUDE].map(real) == [0.0; 3];
                (method == Some(7) && is_plain && (scale, offset) == (1.0, DVec2::ZERO)).then_some(Crs::WebMercator)
            }
            (Some(code @ (16_001..=16_060 | 16_101..=16_160)), _) => Some(Crs::utm(code % 100, code > 16_100)),
            (_, Some(1)) => {
                Some(Crs::transverse_mercator([real(ORIGIN_LONGITUDE), real(ORIGIN_LATITUDE)], scale, offset))
            }
            (_, Some(7)) if real(STANDARD_PARALLEL) == 0.0 && real(ORIGIN_LATITUDE) == 0.0 => {
                Some(Crs::Mercator(MapOrigin { longitude: real(ORIGIN_LONGITUDE).to_radians(), scale, offset }))
            }
            _ => None,
        }
    }

    fn refusal(&self) -> FormatError {
        let code = self.code(if self.code(MODEL_TYPE) == Some(2) { GEOGRAPHIC_CRS } else { PROJECTED_CRS });
        let name = [PROJECTED_CITATION, CITATION, GEOGRAPHIC_CITATION].into_iter().find_map(|key| self.text(key));
        let both = [code.map(|code| format!("EPSG:{code}")), name.map(|name| format!("{name:?}"))];
        let named = both.into_iter().flatten().reduce(|code, name| format!("{code}, {name}"));
        invalid!(
            "its coordinate system ({}) is not supported: only geographic, Mercator and UTM systems on WGS84 or a datum like it are",
            named.as_deref().unwrap_or("user-defined")
        )
    }
}

fn projected(code: u16) -> Option<Crs> {
    match code {
        3857 | 3785 => Some(Crs::WebMercator),
        3395 => Some(Crs::Mercator(MapOrigin { longitude: 0.0, scale: 1.0, offset: DVec2::ZERO })),
        2193 => Some(Crs::transverse_mercator([173.0, 0.0], 0.9996, DVec2::new(1.6e6, 1e7))),
        _ => {
            let (first, _, zone, is_south) = UTM.into_iter().find(|run| (run.0..=run.1).contains(&code))?;
            Some(Crs::utm(zone + (code - first), is_south))
        }
    }
}
