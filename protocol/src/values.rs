//! Values that check themselves as they are read. Those that can be written show their defaults in the JSON Schema.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Gives a type that reads itself by hand its JSON Schema.
macro_rules! described {
    ($name:ty, $schema:tt $(, $parameter:ident)*) => {
        impl<$(const $parameter: i64),*> schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}
pub(crate) use described;

described!(Within<MIN, MAX>, {"type": "number", "minimum": MIN, "maximum": MAX}, MIN, MAX);
described!(Place, {
    "description": "Longitude, latitude and perhaps height, on WGS84.", "type": "array", "minItems": 2, "maxItems": 3,
    "prefixItems": [range(360.0), range(90.0), {"type": "number", "minimum": -MAX_DEPTH, "maximum": MAX_DISTANCE}],
});
described!(Bounds, {
    "description": "West, south, east and north.", "type": "array", "minItems": 4, "maxItems": 4,
    "prefixItems": [range(180.0), range(90.0), range(180.0), range(90.0)],
});
described!(Color, {"description": "A CSS colour.", "type": "string", "examples": ["#000080"]});
described!(Time, {"type": "string", "format": "date-time"});

fn range(most: f64) -> serde_json::Value {
    serde_json::json!({"type": "number", "minimum": -most, "maximum": most})
}

/// A number from `MIN` to `MAX`, both included.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Within<const MIN: i64, const MAX: i64>(pub f64);

impl<const MIN: i64, const MAX: i64> TryFrom<f64> for Within<MIN, MAX> {
    type Error = String;
    fn try_from(value: f64) -> Result<Self, String> {
        between(value, MIN as f64, MAX as f64).map(Self)
    }
}

pub(crate) fn between(value: f64, min: f64, max: f64) -> Result<f64, String> {
    if (min..=max).contains(&value) { Ok(value) } else { Err(format!("must be from {min} to {max}, not {value:?}")) }
}

/// Reads a whole number in a range. `512.0` counts, since many JSON writers cannot tell it from `512`.
pub(crate) fn whole<'de, const MIN: u32, const MAX: u32, D: Deserializer<'de>>(d: D) -> Result<u32, D::Error> {
    let value = between(f64::deserialize(d)?, MIN.into(), MAX.into()).map_err(D::Error::custom)?;
    if value.fract() == 0.0 { Ok(value as u32) } else { Err(D::Error::custom("must be a whole number")) }
}

/// Defines a reader of numbers in a range whose ends are not whole.
macro_rules! ranged {
    ($name:ident, $min:expr, $max:expr) => {
        fn $name<'de, T: From<f64>, D: serde::Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
            let value = serde::Deserialize::deserialize(deserializer)?;
            $crate::values::between(value, $min, $max).map(T::from).map_err(serde::de::Error::custom)
        }
    };
}
pub(crate) use ranged;

/// The farthest that a camera can be, in metres: 26 times the Moon's distance.
pub(crate) const MAX_DISTANCE: f64 = 1e10;
const MAX_DEPTH: f64 = 6_378_137.0;

/// Degrees, and metres above the WGS84 ellipsoid.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub struct Place {
    pub longitude: f64,
    pub latitude: f64,
    pub height: f64,
}

impl Place {
    pub fn on_earth(self) -> farglobe_geo::Place {
        farglobe_geo::Place::from_degrees(self.longitude, self.latitude, self.height)
    }
}

impl TryFrom<Vec<f64>> for Place {
    type Error = String;
    fn try_from(numbers: Vec<f64>) -> Result<Self, String> {
        let (longitude, latitude, height) = match numbers[..] {
            [longitude, latitude] => (longitude, latitude, 0.0),
            [longitude, latitude, height] => (longitude, latitude, height),
            _ => return Err("must be [longitude, latitude] or [longitude, latitude, height]".into()),
        };
        let check = |name: &str, value, min, max| between(value, min, max).map_err(|cause| format!("{name} {cause}"));
        Ok(Self {
            longitude: check("longitude", longitude, -360.0, 360.0)?,
            latitude: check("latitude", latitude, -90.0, 90.0)?,
            height: check("height", height, -MAX_DEPTH, MAX_DISTANCE)?,
        })
    }
}

/// `[west, south, east, north]` in degrees. West beyond east crosses the antimeridian.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "[f64; 4]")]
pub struct Bounds(pub [f64; 4]);

impl TryFrom<[f64; 4]> for Bounds {
    type Error = &'static str;
    fn try_from(edges @ [west, south, east, north]: [f64; 4]) -> Result<Self, Self::Error> {
        if west.abs() > 180.0 || east.abs() > 180.0 || south < -90.0 || north > 90.0 {
            Err("must be [west, south, east, north], with longitudes within ±180 and latitudes within ±90")
        } else if south >= north || west == east || west - east == 360.0 {
            Err("must be [west, south, east, north], with south below north and west apart from east")
        } else {
            Ok(Self(edges))
        }
    }
}

/// sRGB with straight alpha.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Color(pub [u8; 4]);

impl Color {
    pub const WHITE: Self = Self([u8::MAX; 4]);
    pub const BLACK: Self = Self([0, 0, 0, u8::MAX]);
}

impl Serialize for Color {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&csscolorparser::Color::from(self.0).to_css_hex().to_string())
    }
}

impl TryFrom<String> for Color {
    type Error = String;
    fn try_from(css: String) -> Result<Self, String> {
        csscolorparser::parse(&css).map(|c| Self(c.to_rgba8())).map_err(|_| format!("{css:?} is not a CSS colour"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Time {
    pub unix_seconds: f64,
}

impl Time {
    /// The years 1900 to 2099.
    pub const FIRST: Self = Self { unix_seconds: -2_208_988_800.0 };
    pub const LAST: Self = Self { unix_seconds: 4_102_444_799.999 };

    pub fn unix_milliseconds(self) -> i64 {
        (self.unix_seconds * 1000.0).round() as i64
    }

    /// As it would be after being written and read.
    pub(crate) fn rounded(self) -> Self {
        Self { unix_seconds: self.unix_milliseconds() as f64 / 1000.0 }
    }

    pub fn to_rfc_3339(self) -> String {
        jiff::Timestamp::from_millisecond(self.unix_milliseconds()).expect("its years are checked").to_string()
    }
}

/// Noon on 21 June 2025.
impl Default for Time {
    fn default() -> Self {
        Self { unix_seconds: 1_750_507_200.0 }
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_rfc_3339())
    }
}

impl TryFrom<String> for Time {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        let time: jiff::Timestamp =
            text.parse().map_err(|_| format!("{text:?} is not an RFC 3339 time, such as 2025-06-21T12:00:00Z"))?;
        let unix_seconds = time.as_millisecond() as f64 / 1000.0;
        if !(Self::FIRST.unix_seconds..=Self::LAST.unix_seconds).contains(&unix_seconds) {
            return Err("must lie in the years 1900 to 2099, for which the Sun's place is known".into());
        }
        Ok(Self { unix_seconds })
    }
}
