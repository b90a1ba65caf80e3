//! A shape: a form, with the parts that its type takes.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::Error;

use super::form::*;
use super::marker::*;
use super::members::Members;
use super::render_state::names;
use super::{HeightReference, Material, Pixels, Position, RenderState, Spot, Turn};
use crate::parse::{error_at, optional_object};
use crate::{Color, Within};

const MAX_TEXT_CHARS: usize = 1000;

#[derive(Debug, Clone, PartialEq)]
pub enum Form {
    Box(Cuboid),
    Ellipsoid(Ellipsoid),
    Cylinder(Cylinder),
    Plane(Plane),
    Mesh(Box<Mesh>),
    Polygon(Polygon, Extent),
    Rectangle(Rectangle, Extent),
    Ellipse(Ellipse, Extent),
    Corridor(Corridor, Extent),
    Wall(Wall),
    Polyline(Polyline),
    PolylineVolume(PolylineVolume),
    Point(Point, Marker),
    Billboard(Billboard, Anchor, Marker),
    Label(Box<Label>, Anchor, Marker),
}

/// A part that its type does not take has its defaults.
#[derive(Debug, Clone, PartialEq)]
pub struct Shape {
    pub form: Form,
    pub spot: Spot,
    pub turn: Turn,
    pub coat: Coat,
    pub faces: Faces,
}

names! {
    /// What a draped shape or a volume colours.
    ClassificationType { Terrain, Tiles, Both }
}

forms! {
    #[derive(Default)]
    Coat {
        color: Option<Color>,
        material: Option<Arc<Material>>,
        /// For the parts that are hidden.
        depth_fail_material: Option<Arc<Material>>,
        #[serde(default, deserialize_with = "optional_object")] render_state: Option<Box<RenderState>>,
        classification_type: Option<ClassificationType>,
        /// Among draped shapes, higher is on top.
        z_index: Option<Within<-1_000_000, 1_000_000>>,
    }
    #[derive(Default)]
    Faces {
        fill: Option<bool>,
        /// Not shaded.
        #[serde(default)] flat: bool,
        #[serde(default)] outline: bool,
        outline_color: Option<Color>,
        outline_width: Option<Pixels>,
    }
}

impl Form {
    pub fn extent(&self) -> Option<&Extent> {
        match self {
            Self::Polygon(_, extent)
            | Self::Rectangle(_, extent)
            | Self::Ellipse(_, extent)
            | Self::Corridor(_, extent) => Some(extent),
            _ => None,
        }
    }

    pub fn marker(&self) -> Option<&Marker> {
        if let Self::Point(_, marker) | Self::Billboard(.., marker) | Self::Label(.., marker) = self {
            Some(marker)
        } else {
            None
        }
    }

    pub fn has_surface(&self) -> bool {
        self.marker().is_none() && !matches!(self, Self::Polyline(_))
    }

    /// Whether it has no height of its own, and lies on whatever ground there is.
    pub fn is_draped(&self) -> bool {
        match self {
            Self::Polyline(line) => line.clamp_to_ground,
            Self::Polygon(polygon, _) if polygon.per_position_height => false,
            _ => self.extent().is_some_and(|extent| extent.height.or(extent.extruded_height).is_none()),
        }
    }
}

impl Shape {
    pub fn new(form: Form) -> Self {
        let (spot, turn, coat, faces) = Default::default();
        Self { form, spot, turn, coat, faces }
    }

    /// `None` if no shape has this type. `schema.rs` lists the same parts.
    pub(super) fn read<E: Error>(kind: &str, members: &mut Members) -> Result<Option<Self>, E> {
        let m = members;
        let form = match kind {
            "box" => Form::Box(m.part()?),
            "ellipsoid" => Form::Ellipsoid(m.part()?),
            "cylinder" => Form::Cylinder(m.part()?),
            "plane" => Form::Plane(m.part()?),
            "mesh" => Form::Mesh(m.part()?),
            "polygon" => Form::Polygon(m.part()?, m.part()?),
            "rectangle" => Form::Rectangle(m.part()?, m.part()?),
            "ellipse" => Form::Ellipse(m.part()?, m.part()?),
            "corridor" => Form::Corridor(m.part()?, m.part()?),
            "wall" => Form::Wall(m.part()?),
            "polyline" => Form::Polyline(m.part()?),
            "polylineVolume" => Form::PolylineVolume(m.part()?),
            "point" => Form::Point(m.part()?, m.part()?),
            "billboard" => Form::Billboard(m.part()?, m.part()?, m.part()?),
            "label" => Form::Label(m.part()?, m.part()?, m.part()?),
            _ => return Ok(None),
        };
        let mut shape = Self::new(form);
        let (is_solid, is_marker) =
            (matches!(kind, "box" | "ellipsoid" | "cylinder" | "plane" | "mesh"), shape.form.marker().is_some());
        if is_solid || is_marker {
            shape.spot = m.part()?;
            shape.spot.position.as_ref().ok_or_else(|| error_at("position", "is required"))?;
        } else {
            shape.spot.height_reference = m.part::<Footing, E>()?.height_reference;
        }
        if is_solid {
            shape.turn = m.part()?;
        }
        if !is_marker {
            shape.coat = m.part()?;
        }
        if !is_marker && kind != "polyline" {
            shape.faces = m.part()?;
        }
        shape.check().map(|()| Some(shape)).map_err(|(member, cause)| error_at(&member, cause))
    }

    /// The member at fault, and why.
    pub fn check(&self) -> Result<(), (String, String)> {
        let Self { form, spot, turn, coat, .. } = self;
        let need =
            |holds: bool, member: &str, rule: &str| if holds { Ok(()) } else { Err((member.into(), rule.into())) };
        let places = |count: usize, least: usize| {
            need(count >= least, "positions", if least == 2 { "needs two places" } else { "needs three places" })
        };
        check_motion(spot, turn)?;
        let mut corners = 3;
        match form {
            Form::Mesh(mesh) => {
                corners = mesh.check().map(|()| mesh.primitive_type.map_or(3, |kind| kind as usize + 1))?
            }
            Form::Polygon(polygon, extent) => {
                places(polygon.positions.len(), 3)?;
                need(polygon.holes.iter().all(|hole| hole.len() >= 3), "holes", "each needs three places")?;
                need(polygon.arc_type != Some(ArcType::Straight), "arcType", "must be geodesic or rhumb")?;
                need(
                    !polygon.per_position_height || extent.height.is_none(),
                    "height",
                    "cannot go with perPositionHeight",
                )?;
            }
            Form::Ellipse(ellipse, _) => {
                need(ellipse.semi_major_axis.0 <= 1e7, "semiMajorAxis", "may be 10,000 km at most")?;
                need(
                    ellipse.semi_minor_axis.0 <= ellipse.semi_major_axis.0,
                    "semiMinorAxis",
                    "is longer than semiMajorAxis",
                )?;
            }
            Form::Corridor(corridor, _) => {
                places(corridor.positions.len(), 2)?;
                need(corridor.width.0 <= 5e6, "width", "may be 5,000 km at most")?;
            }
            Form::Wall(Wall { positions, minimum_heights, maximum_heights }) => {
                places(positions.len(), 2)?;
                for (member, heights) in [("minimumHeights", minimum_heights), ("maximumHeights", maximum_heights)] {
                    need(
                        heights.as_ref().is_none_or(|all| all.len() == positions.len()),
                        member,
                        "needs one for each position",
                    )?;
                }
            }
            Form::Polyline(line) => corners = places(line.positions.len(), 2).map(|()| 2)?,
            Form::PolylineVolume(volume) => {
                places(volume.positions.len(), 2)?;
                need(volume.shape.len() >= 3, "shape", "needs three points")?;
            }
            Form::Billboard(billboard, ..) => {
                need(billboard.url.is_some() != billboard.pin.is_some(), "url", "is required, or else a pin")?;
                need(billboard.url.is_some() || billboard.headers.is_empty(), "headers", "need a url")?
            }
            Form::Label(label, ..) => {
                need(label.text.chars().count() <= MAX_TEXT_CHARS, "text", "may have 1000 characters at most")?
            }
            _ => {}
        }
        for (member, material) in [("material", &coat.material), ("depthFailMaterial", &coat.depth_fail_material)] {
            let suits = |material: &Arc<Material>| corners > 1 && material.suits(corners == 2);
            need(
                material.as_ref().is_none_or(suits),
                member,
                if corners == 2 { "is not for lines" } else { "is not for this shape" },
            )?;
        }
        need(coat.color.is_none() || coat.material.is_none(), "color", "cannot go with a material, which has its own")?;
        let is_extruded = form.extent().is_some_and(|extent| extent.extruded_height.is_some());
        let is_closed = is_extruded
            || matches!(form, Form::Box(_) | Form::Ellipsoid(_) | Form::Cylinder(_) | Form::PolylineVolume(_));
        let may_classify = form.is_draped() || is_closed || matches!(form, Form::Mesh(_)) && corners == 3;
        need(
            may_classify || coat.classification_type.is_none(),
            "classificationType",
            "is for draped shapes and closed volumes",
        )?;
        let classifies = form.is_draped() || coat.classification_type.is_some();
        need(classifies || coat.z_index.is_none(), "zIndex", "is for draped shapes and classifying volumes")?;
        need(
            !classifies || coat.render_state.is_none(),
            "renderState",
            "is not for draped shapes or classifying volumes",
        )?;
        need(
            !classifies || coat.depth_fail_material.is_none(),
            "depthFailMaterial",
            "is not for draped shapes or classifying volumes",
        )?;
        need(
            !form.is_draped() || spot.height_reference != HeightReference::RelativeToGround,
            "heightReference",
            "needs a height to be relative",
        )
    }
}

pub(super) fn check_motion(spot: &Spot, turn: &Turn) -> Result<(), (String, String)> {
    let is_moving = matches!(spot.position, Some(Position::Moving(_)));
    let fault = match spot.trail.as_deref() {
        Some(_) if !is_moving => ("trail", "needs a position with samples"),
        Some(trail) if trail.material.as_ref().is_some_and(|material| !material.suits(true)) => {
            ("trail.material", "is not for lines")
        }
        _ if turn.orientation == Some(super::Orientation::Velocity) && !is_moving => {
            ("orientation", "needs a position with samples")
        }
        _ => return Ok(()),
    };
    Err((fault.0.into(), fault.1.into()))
}
