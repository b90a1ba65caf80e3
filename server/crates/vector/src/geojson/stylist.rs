//! A feature's look: the scene's style, over the feature's simplestyle, over the scene's defaults.

use std::sync::Arc;

use farglobe_protocol::object::*;
use farglobe_protocol::{Color, Place, Within};
use farglobe_style::{Appearance, Drafting};
use serde_json::{Map, Value};

use super::geometry::Part;
use super::labelling::label_place;
use super::{Feature, blame};
use crate::Result;
use crate::entity::{Entity, map_size, object_size};
use crate::meter::Meter;
use crate::places::at_height;
use crate::settings::{Settings, has_heights};
use crate::shapes::{self, color_of, within};

const STROKE: Color = Color([255, 255, 0, 255]);
const FILL: Color = Color([255, 255, 0, 100]);
const ROYAL_BLUE: Color = Color([65, 105, 225, 255]);

pub struct Stylist<'a> {
    scene: &'a FeatureStyle,
    font: Font,
    settings: Settings,
    meter: &'a Meter<'a>,
}

/// A feature, as a style reads it.
struct Variables<'a> {
    names: &'a [String],
    properties: Option<&'a Map<String, Value>>,
}

impl farglobe_style::Feature for Variables<'_> {
    fn variable(&self, index: usize) -> farglobe_style::Value<'_> {
        let value = self.properties.and_then(|properties| properties.get(&self.names[index]));
        value.map_or(farglobe_style::Value::Undefined, farglobe_style::Value::from_json)
    }

    fn classes(&self) -> Vec<&str> {
        Vec::new()
    }
}

impl<'a> Stylist<'a> {
    pub fn new(scene: &'a FeatureStyle, settings: Settings, meter: &'a Meter<'a>) -> Self {
        let font = scene.label_font.clone().unwrap_or_else(|| Font { size: 14.0, ..Font::default() });
        Self { scene, font, settings, meter }
    }

    pub fn entity(&self, feature: &Feature) -> Result<Option<Entity>> {
        let objects = self.objects(feature).map_err(|cause| blame(feature.number, feature.id.as_deref(), cause))?;
        Ok(objects.map(|objects| Entity { id: feature.id.clone(), objects, changing: None }))
    }

    fn objects(&self, feature: &Feature) -> Result<Option<Vec<Object>>> {
        let properties = feature.properties.as_deref();
        let appearance = Appearance { show: true, color: None, point_size: None };
        let mut look = Look { stylist: self, properties, appearance, drafting: Drafting::default(), text: None };
        let mut common = Common { properties: feature.properties.clone(), ..Common::default() };
        if let Some(VectorStyle(style)) = &self.scene.style {
            let (variables, in_style) =
                (Variables { names: style.variables(), properties }, |error| format!("style.{error}"));
            look.appearance = style.evaluate(&variables).map_err(in_style)?;
            if !look.appearance.show {
                return Ok(None);
            }
            look.drafting = style.drafting(&variables).map_err(in_style)?;
            look.text = look.drafting.label_text.as_deref().and_then(shapes::label_text);
            if style.has_meta() {
                let meta = style.meta(&variables).map_err(in_style)?;
                self.meter.keep(map_size(&meta) + properties.map_or(0, map_size))?;
                Arc::make_mut(common.properties.get_or_insert_default()).extend(meta);
            }
        }
        let mut objects = Vec::with_capacity(feature.parts.len());
        let mut add = |shape: Shape| {
            let mut object = shapes::object(shape, &common);
            self.settings.apply(&mut object);
            self.meter.keep(object_size(&object)).map(|()| objects.push(object))
        };
        for part in &feature.parts {
            self.meter.scratch(part.heap_size())?;
            match part {
                Part::Point(place) => look.markers(*place).try_for_each(&mut add)?,
                Part::Line(line) => add(look.line(line))?,
                Part::Area(rings) => add(look.area(rings))?,
            }
        }
        look.central_label(&feature.parts).map_or(Ok(()), add)?;
        objects.shrink_to_fit();
        Ok(Some(objects))
    }
}

struct Look<'a> {
    stylist: &'a Stylist<'a>,
    properties: Option<&'a Map<String, Value>>,
    appearance: Appearance,
    drafting: Drafting,
    text: Option<Arc<str>>,
}

impl Look<'_> {
    /// Data may use simplestyle's names for other things, so a value that does not suit counts as absent.
    fn text_of(&self, name: &str) -> Option<&str> {
        const LONGEST: usize = 100;
        self.properties?.get(name)?.as_str().filter(|text| (1..=LONGEST).contains(&text.len()))
    }

    fn number_of(&self, name: &str) -> Option<f64> {
        self.properties?.get(name)?.as_f64().or_else(|| self.text_of(name)?.parse().ok())
    }

    fn color_of(&self, name: &str) -> Option<Color> {
        Color::try_from(self.text_of(name)?.to_owned()).ok()
    }

    fn with_opacity(&self, Color([red, green, blue, alpha]): Color, name: &str) -> Color {
        Color([red, green, blue, self.number_of(name).map_or(alpha, |opacity| (opacity * 255.0).round() as u8)])
    }

    fn stroke(&self) -> Option<Color> {
        let own = self.color_of("stroke").or(self.stylist.scene.stroke);
        let own = own.or(self.number_of("stroke-opacity").map(|_| STROKE));
        self.drafting.stroke_color.map(color_of).or(own.map(|color| self.with_opacity(color, "stroke-opacity")))
    }

    fn stroke_width(&self) -> Option<f64> {
        let default = self.stylist.scene.stroke_width.map(|width| width.0);
        self.drafting.stroke_width.or_else(|| self.number_of("stroke-width")).or(default)
    }

    fn fill(&self) -> Color {
        let default = self.stylist.scene.fill.unwrap_or(FILL);
        let own = self.color_of("fill").map(|Color([red, green, blue, alpha])| {
            Color([red, green, blue, if alpha == u8::MAX { default.0[3] } else { alpha }])
        });
        self.appearance.color.map_or_else(|| self.with_opacity(own.unwrap_or(default), "fill-opacity"), color_of)
    }

    /// What the style's heights are from.
    fn footing(&self, is_styled: bool) -> HeightReference {
        let is_relative = is_styled && self.stylist.settings.clamp_to_ground;
        if is_relative { HeightReference::RelativeToGround } else { HeightReference::None }
    }

    fn raised(place: Place, height: Option<f64>) -> Place {
        height.map_or(place, |height| at_height(place, within::<-6_378_137, 10_000_000_000>(height).0))
    }

    fn spot(&self, place: Place, height: Option<f64>) -> Spot {
        shapes::spot(Position::Fixed(Self::raised(place, height)), self.footing(height.is_some()))
    }

    fn marker(&self) -> Marker {
        Marker { priority: self.drafting.priority.map(within), ..Marker::default() }
    }

    /// A pin or a point, and its label.
    fn markers(&self, place: Place) -> impl Iterator<Item = Shape> {
        let (scene, spot) = (self.stylist.scene, self.spot(place, self.drafting.height));
        let color = self.appearance.color.map(color_of).or_else(|| self.color_of("marker-color"));
        let color = color.or(scene.marker_color).or(Some(ROYAL_BLUE));
        let (form, [half_width, rise]) = if let Some(size) = self.appearance.point_size {
            let outline_color = self.drafting.stroke_color.map(color_of);
            let outline = within(self.drafting.stroke_width.or(outline_color.map(|_| 1.0)).unwrap_or(0.0));
            let point = Point { pixel_size: Some(within(size)), color, outline_color, outline_width: Some(outline) };
            (Form::Point(point, self.marker()), [size / 2.0 + outline.0, 0.0])
        } else {
            let pin = self.pin(color);
            let half = pin.size.map_or(0.0, |size| size.0 / 2.0);
            let billboard = Billboard { pin: Some(Box::new(pin)), ..Billboard::default() };
            let anchor = shapes::anchor(HorizontalOrigin::Center, VerticalOrigin::Bottom);
            (Form::Billboard(billboard, anchor, self.marker()), [half; 2])
        };
        // The gap keeps a label from giving way to its own marker.
        let label = self.label(&spot, HorizontalOrigin::Left, [half_width + 4.0, -rise]);
        [shapes::placed(form, &spot)].into_iter().chain(label)
    }

    fn pin(&self, color: Option<Color>) -> Pin {
        let size = match self.text_of("marker-size") {
            Some("small") => Within(24.0),
            Some("medium") => Within(48.0),
            Some("large") => Within(64.0),
            _ => self.stylist.scene.marker_size.unwrap_or(Within(48.0)),
        };
        let digits = || Some(self.number_of("marker-symbol")?.to_string().into());
        let symbol = self.text_of("marker-symbol").map(Arc::from).or_else(digits);
        let symbol = symbol.or_else(|| self.stylist.scene.marker_symbol.clone());
        let is_text =
            |symbol: &str| symbol.chars().nth(1).is_none() || symbol.len() <= 3 && symbol.parse::<u16>().is_ok();
        match symbol {
            Some(text) if is_text(&text) => {
                Pin { color, size: Some(size), text: Some(text.to_uppercase().into()), symbol: None }
            }
            symbol => Pin { color, size: Some(size), text: None, symbol },
        }
    }

    fn label(&self, spot: &Spot, origin: HorizontalOrigin, offset: [f64; 2]) -> Option<Shape> {
        let label = Label {
            text: self.text.clone()?,
            font: Some(self.stylist.font.clone()),
            color: Some(Color::WHITE),
            outline_color: Some(Color::BLACK),
            outline_width: Some(Within(2.0)),
            ..Label::default()
        };
        let marker = Marker { pixel_offset: Some(offset.map(within)), ..self.marker() };
        Some(shapes::placed(Form::Label(Box::new(label), shapes::anchor(origin, VerticalOrigin::Center), marker), spot))
    }

    fn central_label(&self, parts: &[Part]) -> Option<Shape> {
        let place = self.text.as_ref().and_then(|_| label_place(parts))?;
        let top = [self.drafting.height, self.drafting.extruded_height].into_iter().flatten().reduce(f64::max);
        self.label(&self.spot(place, top), HorizontalOrigin::Center, [0.0; 2])
    }

    /// A wall, if it is extruded.
    fn line(&self, line: &[Place]) -> Shape {
        let Drafting { height, extruded_height, .. } = self.drafting;
        let positions = Vec::from_iter(line.iter().map(|&place| Self::raised(place, height)));
        let color = self.appearance.color.map(color_of).or_else(|| self.stroke()).unwrap_or(STROKE);
        let form = if let Some(top) = extruded_height {
            let minimum_heights = Some(positions.iter().map(|place| within(place.height)).collect());
            Form::Wall(Wall { positions, minimum_heights, maximum_heights: Some(vec![within(top); line.len()]) })
        } else {
            let is_draped = self.stylist.settings.clamp_to_ground && height.is_none();
            shapes::polyline(positions, self.stroke_width().unwrap_or(2.0), ArcType::Rhumb, is_draped)
        };
        let mut shape = shapes::colored(form, color);
        shape.spot.height_reference = self.footing(height.is_some() || extruded_height.is_some() && !has_heights(line));
        shape
    }

    fn area(&self, rings: &[Vec<Place>]) -> Shape {
        let Drafting { height, extruded_height, .. } = self.drafting;
        let keeps_heights = height.is_none() && rings.iter().any(|ring| has_heights(ring));
        let is_draped = self.stylist.settings.clamp_to_ground && !keeps_heights && height.or(extruded_height).is_none();
        let extent = Extent {
            height: (!keeps_heights).then(|| within(height.unwrap_or(0.0))),
            extruded_height: extruded_height.map(within),
            st_rotation: None,
        };
        let mut shape =
            shapes::colored(shapes::polygon(rings.to_vec(), keeps_heights, ArcType::Rhumb, extent), self.fill());
        let (stroke, width) = (self.stroke(), self.stroke_width());
        shape.spot.height_reference = self.footing(height.is_some());
        shape.faces = Faces {
            // CesiumJS draws outlines a pixel wide, and none on the ground, so that is the default.
            outline: width.map_or(stroke.is_some() || !is_draped, |width| width > 0.0),
            outline_color: Some(stroke.unwrap_or(STROKE)),
            outline_width: Some(within(width.unwrap_or(1.0))),
            ..Faces::default()
        };
        shape
    }
}
