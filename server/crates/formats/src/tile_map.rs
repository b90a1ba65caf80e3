//! `tilemapresource.xml`, which describes a Tile Map Service layer.

use std::f64::consts::TAU;

use farglobe_geo::{EQUATORIAL_RADIUS, Rectangle, TileId, Tiling};
use roxmltree::{Document, Node, ParsingOptions};

use crate::reader::text;
use crate::{Result, ensure, invalid, unsupported};

#[derive(Debug, Clone)]
pub struct TileMap {
    pub tiling: Tiling,
    pub area: Rectangle,
    pub tile_width: u32,
    pub levels: std::ops::RangeInclusive<u32>,
    extension: String,
    /// Unless it is told otherwise, gdal2tiles begins its geodetic profile with one tile, and its XML does not say so.
    may_count_from_one_tile: bool,
    /// Added to a level to name its folder.
    lead: u32,
}

impl TileMap {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = text(bytes);
        let options = ParsingOptions { nodes_limit: 10_000, ..ParsingOptions::default() };
        let document = Document::parse_with_options(&text, options).map_err(|error| invalid!("bad XML: {error}"))?;
        let all =
            |name: &'static str| document.descendants().filter(move |n| n.tag_name().name().eq_ignore_ascii_case(name));
        let element = |name| all(name).next().ok_or_else(|| invalid!("has no {name} element"));

        let profile = attribute::<String>(element("TileSets")?, "profile")?;
        let tiling = match profile.trim_start_matches("global-") {
            "geodetic" => Tiling::Geographic,
            "mercator" => Tiling::WebMercator,
            _ => return Err(unsupported(format!("profile {profile:?}"))),
        };
        let format = element("TileFormat")?;
        let tile_width: u32 = attribute(format, "width")?;
        ensure!((1..=4096).contains(&tile_width), "TileFormat: width must be from 1 to 4096");

        let orders: Vec<u32> = all("TileSet").map(|set| attribute(set, "order")).collect::<Result<_>>()?;
        let (Some(&first), Some(&last)) = (orders.iter().min(), orders.iter().max()) else {
            return Err(invalid!("has no TileSet element"));
        };
        ensure!(last <= 30, "TileSet: order must be at most 30");

        let bounds = element("BoundingBox")?;
        let mut edges = [0f64; 4];
        for (edge, name) in edges.iter_mut().zip(["minx", "miny", "maxx", "maxy"]) {
            *edge = attribute(bounds, name)?;
        }
        ensure!(edges.iter().all(|edge| edge.is_finite()), "BoundingBox: must hold numbers");
        // The specification's Mercator profile is in metres; gdal2tiles names its own differently and uses degrees.
        let area = match profile == "global-mercator" || edges.iter().any(|edge| edge.abs() > 1000.0) {
            true => {
                let [west, south, east, north] = edges.map(|metres| metres / EQUATORIAL_RADIUS);
                let latitude = |y: f64| Tiling::WebMercator.latitude(0.5 - y / TAU);
                Rectangle::new([west, latitude(south), east, latitude(north)])
            }
            false => Rectangle::from_degrees(edges),
        };
        let area = area.intersection(&tiling.extent()).ok_or_else(|| invalid!("BoundingBox: lies outside the map"))?;
        let (extension, may_count_from_one_tile) = (attribute(format, "extension")?, profile == "geodetic" && last > 0);
        Ok(Self { tiling, area, tile_width, levels: first..=last, extension, may_count_from_one_tile, lead: 0 })
    }

    /// What it would be if its level 0 had one tile. Only its files can tell.
    pub fn counted_from_one_tile(&self) -> Option<Self> {
        let levels = self.levels.start().saturating_sub(1)..=self.levels.end().saturating_sub(1);
        self.may_count_from_one_tile.then(|| Self { levels, lead: 1, ..self.clone() })
    }

    /// The tile's URL, relative to the XML.
    pub fn reference(&self, tile: TileId) -> String {
        format!("{}/{}/{}.{}", tile.level + self.lead, tile.x, tile.y_from_south(), self.extension)
    }
}

fn attribute<T: std::str::FromStr>(element: Node, name: &str) -> Result<T> {
    let value = element.attribute(name).and_then(|value| value.trim().parse().ok());
    value.ok_or_else(|| invalid!("{}: {name} is missing or malformed", element.tag_name().name()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mercator_bounds_read_in_metres_and_in_degrees() {
        for (profile, east, north) in [("global-mercator", "1113194.9079", "1118889.9749"), ("mercator", "10", "10")] {
            let xml = format!(
                r#"<TileMap><BoundingBox minx="0" miny="0" maxx="{east}" maxy="{north}"/>
                   <TileFormat width="256" extension="png"/>
                   <TileSets profile="{profile}"><TileSet order="2"/><TileSet order="3"/></TileSets></TileMap>"#
            );
            let map = TileMap::parse(xml.as_bytes()).unwrap();
            assert!((map.area.east.to_degrees() - 10.0).abs() + (map.area.north.to_degrees() - 10.0).abs() < 1e-6);
            assert_eq!(map.reference(TileId { level: 2, x: 2, y: 1 }), "2/2/2.png");
            assert_eq!(map.levels, 2..=3);
        }
    }
}
