//! A placemark's points, lines and polygons.

use std::sync::Arc;

use farglobe_formats::xml::Element;
use farglobe_protocol::object::*;
use farglobe_protocol::{Color, Place, Within};

use super::style::Style;
use super::track::Tether;
use super::unsupported;
use crate::entity::object_size;
use crate::meter::Meter;
use crate::places::{self, at_height};
use crate::shapes::{self, within};
use crate::{Result, excerpt};

/// The objects of one feature, as they are made.
pub struct Drawing<'a> {
    pub style: Style,
    pub name: Option<Arc<str>>,
    pub common: Common,
    pub meter: &'a Meter<'a>,
    pub objects: Vec<Object>,
    pub tethers: Vec<Tether>,
}

/// There is no sea floor apart from the ground.
pub fn altitude_mode(element: &Element) -> Option<HeightReference> {
    element.text_of("altitudeMode").map(|mode| match mode {
        "absolute" => HeightReference::None,
        "relativeToGround" | "relativeToSeaFloor" => HeightReference::RelativeToGround,
        _ => HeightReference::ClampToGround,
    })
}

/// Longitude, latitude and perhaps height.
pub fn tuple<'a>(mut numbers: impl Iterator<Item = &'a str>) -> Result<Place> {
    let mut next = || {
        let text = numbers.next().filter(|text| !text.is_empty());
        text.map(|text| text.parse::<f64>().map_err(|_| format!("the coordinate {} is not a number", excerpt(text))))
            .transpose()
    };
    let (longitude, latitude) = next()?.zip(next()?).ok_or("a coordinate needs a longitude and a latitude")?;
    places::place([longitude, latitude, next()?.unwrap_or(0.0)])
}

impl Drawing<'_> {
    pub fn add(&mut self, shape: Shape) -> Result<()> {
        let object = shapes::object(shape, &self.common);
        self.meter.keep(object_size(&object)).map(|()| self.objects.push(object))
    }

    /// Elements that are not geometry are passed over.
    pub fn geometry(&mut self, element: &Element) -> Result<()> {
        let mode = || altitude_mode(element).unwrap_or(HeightReference::ClampToGround);
        match &*element.name {
            "Point" => self.point(element, mode()),
            "LineString" | "LinearRing" => self.line(element, mode()),
            "Polygon" => self.polygon(element, mode()),
            "Track" | "MultiTrack" => self.track(element, mode()),
            "MultiGeometry" => element.children.iter().try_for_each(|child| self.geometry(child)),
            "Model" => Err(unsupported("a COLLADA Model")),
            _ => Ok(()),
        }
    }

    pub fn coordinates(&self, element: &Element, mode: HeightReference) -> Result<Vec<Place>> {
        let text = element.text_of("coordinates").unwrap_or_default();
        self.meter.scratch(2 * text.len())?;
        // Spaces part tuples, but many writers also put them beside the commas within one.
        let mut tidy = String::with_capacity(text.len());
        let mut numbers = 0;
        for word in text.split_whitespace() {
            if !word.starts_with(',') && (!tidy.ends_with(',') || numbers >= 3) {
                tidy.push(' ');
                numbers = 0;
            }
            numbers += word.split(',').filter(|number| !number.is_empty()).count();
            tidy += word;
        }
        self.meter.hold((tidy.matches(' ').count() + tidy.matches(',').count() / 3) * size_of::<Place>())?;
        let lower = |place| if mode == HeightReference::ClampToGround { at_height(place, 0.0) } else { place };
        let mut places = Vec::new();
        for text in tidy.split_whitespace() {
            // Some writers have no spaces at all, and part their triples with commas.
            let mut numbers = text.split(',');
            for _ in 0..((text.matches(',').count() + 1) / 3).max(1) {
                places.push(lower(tuple(&mut numbers)?));
            }
        }
        Ok(places)
    }

    /// The icon and the label. The first takes the trail.
    pub fn markers(&mut self, mut spot: Spot) -> Result<()> {
        let label = self.name.clone().and_then(|name| self.style.label_form(name));
        for form in self.style.icon_form().into_iter().chain(label) {
            self.add(shapes::placed(form, &spot))?;
            spot.trail = None;
        }
        if spot.trail.is_some() { self.add(shapes::hidden_point(&spot)) } else { Ok(()) }
    }

    pub fn stroke(&self, positions: Vec<Place>, arc_type: ArcType, mode: HeightReference) -> Shape {
        let is_draped = mode == HeightReference::ClampToGround && arc_type != ArcType::Straight;
        let form = shapes::polyline(positions, self.style.line_width.unwrap_or(1.0), arc_type, is_draped);
        let mut shape = shapes::colored(form, self.style.line_color.unwrap_or(Color::WHITE));
        if !is_draped && mode != HeightReference::None {
            shape.spot.height_reference = HeightReference::RelativeToGround;
        }
        shape
    }

    fn surface(&self, form: Form, mode: HeightReference) -> Shape {
        let (style, mut shape) = (&self.style, shapes::colored(form, self.style.fill_color.unwrap_or(Color::WHITE)));
        shape.faces = Faces {
            fill: style.fill,
            flat: false,
            outline: style.outline != Some(false) && style.line_width != Some(0.0),
            outline_color: style.line_color.or(Some(Color::WHITE)),
            outline_width: Some(within(style.line_width.unwrap_or(1.0))),
        };
        if mode == HeightReference::RelativeToGround {
            shape.spot.height_reference = mode;
        }
        shape
    }

    fn point(&mut self, element: &Element, mode: HeightReference) -> Result<()> {
        let Some(&place) = self.coordinates(element, mode)?.first() else { return Ok(()) };
        self.markers(shapes::spot(Position::Fixed(place), mode))?;
        if is_extruded(element, mode) && place.height != 0.0 {
            self.add(self.stroke(vec![place, at_height(place, 0.0)], ArcType::Straight, mode))?;
        }
        Ok(())
    }

    fn line(&mut self, element: &Element, mode: HeightReference) -> Result<()> {
        let mut positions = self.coordinates(element, mode)?;
        if *element.name == *"LinearRing" {
            positions.extend(positions.first().copied());
        }
        let Some(positions) = places::line(positions) else { return Ok(()) };
        if is_extruded(element, mode) {
            let wall = Wall { positions, minimum_heights: None, maximum_heights: None };
            return self.add(self.surface(Form::Wall(wall), mode));
        }
        // Whatever its `tessellate`: ogr2ogr writes none, and a straight line would run under the ground.
        let is_draped = mode == HeightReference::ClampToGround;
        let mut shape = self.stroke(positions, if is_draped { ArcType::Geodesic } else { ArcType::Straight }, mode);
        shape.coat.z_index = element.number_of("drawOrder").filter(|_| is_draped).map(within);
        self.add(shape)
    }

    fn polygon(&mut self, element: &Element, mode: HeightReference) -> Result<()> {
        let Some(outer) = element.child("outerBoundaryIs").and_then(|outer| outer.child("LinearRing")) else {
            return Ok(());
        };
        let holes = element.all("innerBoundaryIs").flat_map(|inner| inner.all("LinearRing"));
        let rings: Result<Vec<_>> = [outer].into_iter().chain(holes).map(|ring| self.coordinates(ring, mode)).collect();
        let Some(rings) = places::area(rings?) else { return Ok(()) };
        let extent = Extent { extruded_height: is_extruded(element, mode).then_some(Within(0.0)), ..Extent::default() };
        let form = shapes::polygon(rings, mode != HeightReference::ClampToGround, ArcType::Geodesic, extent);
        self.add(self.surface(form, mode))
    }
}

pub fn is_extruded(element: &Element, mode: HeightReference) -> bool {
    mode != HeightReference::ClampToGround && element.flag_of("extrude") == Some(true)
}
