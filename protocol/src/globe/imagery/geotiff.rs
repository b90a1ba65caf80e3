//! The members of a layer that is a GeoTIFF.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::Error;

use crate::parse::error_at;
use crate::terrain::Sample;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GeoTiff {
    pub url: String,
    /// One band for grey, or three for red, green and blue. The first is 1.
    #[schemars(length(min = 1, max = 3), inner(range(min = 1)))]
    pub bands: Option<Vec<u16>>,
    /// The values that are drawn as black and as white.
    pub range: Option<[Sample; 2]>,
    /// The value that means no data, in place of the file's own.
    pub no_data: Option<Sample>,
}

impl GeoTiff {
    pub(super) fn check<E: Error>(&self) -> Result<(), E> {
        if self.bands.as_ref().is_some_and(|bands| !matches!(bands.len(), 1 | 3) || bands.contains(&0)) {
            Err(error_at("bands", "must be one band or three, counted from 1"))
        } else if self.range.is_some_and(|[black, white]| black == white) {
            Err(error_at("range", "must be two different values"))
        } else {
            Ok(())
        }
    }
}
