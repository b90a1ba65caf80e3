//! The geometry of shapes. Solids are centred on their position, in its east, north and up.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::render_state::names;
use super::{Degrees, HeightReference, Length, Material, Metres, Pixels};
use crate::{Bounds, Color, Place, Within};

/// Declares structs whose members are required, unless they are options or have a default.
macro_rules! forms {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
        $(#[$meta])*
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type),*
        }
    )*};
}
pub(crate) use forms;

names! {
    /// How a line runs from one position to the next.
    ArcType { Geodesic, Rhumb, Straight }
    CornerType { Rounded, Mitered, Beveled }
    PrimitiveType { Points, Lines, Triangles }
}

forms! {
    Cuboid { dimensions: [Length; 3] }
    Ellipsoid { radii: [Length; 3] }
    /// A cone, if one radius is 0.
    Cylinder { length: Length, top_radius: Length, bottom_radius: Length }
    /// It faces up.
    Plane { dimensions: [Length; 2] }

    /// How high an area lies. With neither height it is draped on the ground.
    #[derive(Default)]
    Extent {
        height: Option<Metres>,
        extruded_height: Option<Metres>,
        /// Turns its material. As in CesiumJS: clockwise on a polygon or an ellipse, and otherwise counter-clockwise.
        st_rotation: Option<Degrees>,
    }
    /// The ground that the heights of positions are from.
    Footing { #[serde(default)] height_reference: HeightReference }
    Polygon {
        positions: Vec<Place>,
        #[serde(default)] holes: Vec<Vec<Place>>,
        /// Each position keeps its own height.
        #[serde(default)] per_position_height: bool,
        /// Geodesic by default.
        arc_type: Option<ArcType>,
    }
    Rectangle {
        coordinates: Bounds,
        /// Counter-clockwise about its middle.
        rotation: Option<Degrees>,
    }
    Ellipse {
        position: Place,
        semi_major_axis: Length,
        semi_minor_axis: Length,
        /// Of the major axis, counter-clockwise from east.
        rotation: Option<Degrees>,
    }
    Corridor { positions: Vec<Place>, width: Length, corner_type: Option<CornerType> }
    Wall {
        positions: Vec<Place>,
        /// For each position. By default 0, and the position's own.
        minimum_heights: Option<Vec<Metres>>,
        maximum_heights: Option<Vec<Metres>>,
    }
    Polyline {
        positions: Vec<Place>,
        width: Option<Pixels>,
        arc_type: Option<ArcType>,
        #[serde(default)] clamp_to_ground: bool,
    }
    PolylineVolume {
        positions: Vec<Place>,
        /// Its cross-section, in metres to the right and up.
        shape: Vec<[Metres; 2]>,
        corner_type: Option<CornerType>,
    }

    /// Its lists are flat, as a typed array is.
    Mesh {
        /// Metres: x, y and z for each vertex.
        vertices: Vec<Metres>,
        indices: Option<Vec<u32>>,
        /// By default, those of its triangles.
        normals: Option<Vec<Within<-1_000_000, 1_000_000>>>,
        uvs: Option<Vec<Within<-1_000_000, 1_000_000>>>,
        /// Red, green, blue and perhaps alpha for each vertex.
        colors: Option<Vec<Within<0, 1>>>,
        /// Triangles by default.
        primitive_type: Option<PrimitiveType>,
        /// Of its lines or points.
        width: Option<Pixels>,
        /// With any, only they are drawn.
        #[serde(default)] groups: Vec<MeshGroup>,
        instances: Option<Vec<MeshInstance>>,
    }
    /// A run of indices, or of vertices if there are none.
    #[serde(deny_unknown_fields)]
    MeshGroup { start: u32, count: u32, color: Option<Color>, material: Option<Arc<Material>> }
    #[serde(deny_unknown_fields)]
    MeshInstance {
        offset: Option<[Metres; 3]>,
        heading: Option<Degrees>,
        pitch: Option<Degrees>,
        roll: Option<Degrees>,
        scale: Option<[Metres; 3]>,
        /// Multiplies the mesh's.
        color: Option<Color>,
        show: Option<bool>,
        properties: Option<Arc<serde_json::Map<String, serde_json::Value>>>,
    }
}

impl Mesh {
    /// The member at fault, and why.
    pub(super) fn check(&self) -> Result<(), (String, String)> {
        let count = self.vertices.len() / 3;
        let lengths = [
            ("vertices", Some(self.vertices.len()), [3, 3]),
            ("normals", self.normals.as_ref().map(Vec::len), [3, 3]),
            ("uvs", self.uvs.as_ref().map(Vec::len), [2, 2]),
            ("colors", self.colors.as_ref().map(Vec::len), [3, 4]),
        ];
        if let Some((name, _, [each, _])) =
            lengths.into_iter().find(|(_, length, each)| length.is_some_and(|n| !each.map(|e| e * count).contains(&n)))
        {
            return Err((name.into(), format!("must hold {each} numbers for each of {count} vertices")));
        }
        if let Some(at) = self.indices.iter().flatten().position(|&index| index as usize >= count) {
            return Err((format!("indices[{at}]"), format!("must be less than the {count} vertices")));
        }
        let (drawn, corners) =
            (self.indices.as_ref().map_or(count, Vec::len), self.primitive_type.map_or(3, |kind| kind as usize + 1));
        if !drawn.is_multiple_of(corners) {
            return Err((
                if self.indices.is_some() { "indices" } else { "vertices" }.into(),
                format!("must come in groups of {corners}"),
            ));
        }
        for (i, MeshGroup { start, count, material, .. }) in self.groups.iter().enumerate() {
            let (start, count) = (*start as usize, *count as usize);
            if start + count > drawn || !start.is_multiple_of(corners) || !count.is_multiple_of(corners) {
                return Err((
                    format!("groups[{i}]"),
                    format!("must lie within the {drawn} that are drawn, in multiples of {corners}"),
                ));
            }
            if material.as_ref().is_some_and(|material| corners == 1 || !material.suits(corners == 2)) {
                return Err((format!("groups[{i}].material"), "is not for this primitiveType".into()));
            }
        }
        Ok(())
    }
}
