//! `GroundOverlay`.

use std::sync::Arc;

use farglobe_formats::xml::Element;
use farglobe_protocol::Color;
use farglobe_protocol::object::*;

use super::geometry::{Drawing, altitude_mode};
use super::style::color;
use crate::shapes::{self, within};
use crate::{Result, places};

impl Drawing<'_> {
    pub fn overlay(&mut self, element: &Element) -> Result<()> {
        let mode = altitude_mode(element).unwrap_or(HeightReference::ClampToGround);
        let height =
            (mode != HeightReference::ClampToGround).then(|| within(element.number_of("altitude").unwrap_or(0.0)));
        let extent = Extent { height, ..Extent::default() };
        let mut shape = Shape::new(match element.child("LatLonQuad") {
            Some(quad) => self.quad(quad, extent)?,
            None => rectangle(element, extent)
                .ok_or("it needs a LatLonBox with north above south, and east apart from west")?,
        });
        match element.child("Icon").and_then(|icon| icon.text_of("href")) {
            Some(url) => {
                self.meter.keep(size_of::<Material>() + url.len())?;
                let image = Image { url: url.into(), headers: Default::default(), repeat: None, color: color(element) };
                shape.coat.material = Some(Arc::new(Material::Image(image)));
            }
            None => shape.coat.color = color(element).or(Some(Color::WHITE)),
        }
        match height {
            Some(_) => shape.spot.height_reference = mode,
            None => shape.coat.z_index = element.number_of("drawOrder").map(within),
        }
        self.add(shape)
    }

    /// The picture is turned to lie along the first edge, which is its bottom.
    fn quad(&self, quad: &Element, extent: Extent) -> Result<Form> {
        let corners = self.coordinates(quad, HeightReference::ClampToGround)?;
        let rings =
            places::area([corners]).filter(|rings| rings[0].len() == 4).ok_or("a LatLonQuad needs four corners")?;
        let (left, right) = (rings[0][0], rings[0][1]);
        let east = places::wrapped(right.longitude - left.longitude) * left.latitude.to_radians().cos();
        let st_rotation = Some(within(-(right.latitude - left.latitude).atan2(east).to_degrees()));
        Ok(shapes::polygon(rings, false, ArcType::Geodesic, Extent { st_rotation, ..extent }))
    }
}

fn rectangle(overlay: &Element, extent: Extent) -> Option<Form> {
    let edges = overlay.child("LatLonBox")?;
    let [west, south, east, north] = ["west", "south", "east", "north"].map(|edge| edges.number_of(edge));
    let rotation = edges.number_of("rotation").map(|degrees| within(degrees % 360.0));
    let coordinates = places::bounds([west?, south?, east?, north?])?;
    Some(Form::Rectangle(Rectangle { coordinates, rotation }, Extent { st_rotation: rotation, ..extent }))
}
