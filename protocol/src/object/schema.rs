//! The JSON Schema of an object.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::members::{Part, schema_of};
use super::*;

macro_rules! types {
    ($($name:literal: $($part:ty),+;)+) => { [$(($name, &[$(<$part>::json_schema as Part),+] as &[Part])),+] };
}

pub(super) const TYPES: [(&str, &[Part]); 22] = types! {
    "tileset": Content, Spot, Turn, Detail;
    "model": Content, Spot, Turn, Enlargement;
    "voxels": Voxels, Spot, Turn;
    "box": Cuboid, Spot, Turn, Coat, Faces;
    "ellipsoid": Ellipsoid, Spot, Turn, Coat, Faces;
    "cylinder": Cylinder, Spot, Turn, Coat, Faces;
    "plane": Plane, Spot, Turn, Coat, Faces;
    "mesh": Mesh, Spot, Turn, Coat, Faces;
    "polygon": Polygon, Extent, Footing, Coat, Faces;
    "rectangle": Rectangle, Extent, Footing, Coat, Faces;
    "ellipse": Ellipse, Extent, Footing, Coat, Faces;
    "corridor": Corridor, Extent, Footing, Coat, Faces;
    "wall": Wall, Footing, Coat, Faces;
    "polyline": Polyline, Footing, Coat;
    "polylineVolume": PolylineVolume, Footing, Coat, Faces;
    "point": Point, Marker, Spot;
    "billboard": Billboard, Anchor, Marker, Spot;
    "label": Label, Anchor, Marker, Spot;
    "group": Group;
    "geojson": Vector, FeatureStyle;
    "kml": Vector;
    "czml": Vector;
};

impl JsonSchema for Object {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Object".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let variant = |(name, parts): (&str, &[Part])| {
            schema_of(name, parts.iter().copied().chain([Common::json_schema as Part]), generator)
        };
        json_schema!({"oneOf": TYPES.map(variant)})
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use serde_json::json;

    use super::*;

    /// An error for an unknown member lists those that are read.
    #[test]
    fn each_type_reads_the_members_of_its_schema() {
        let samples = json!({
            "url": "a", "position": [0, 0], "positions": [[0, 0], [1, 0], [1, 1]], "radii": [1, 1, 1], "length": 1,
            "topRadius": 1, "bottomRadius": 1, "vertices": [], "coordinates": [0, 0, 1, 1], "semiMajorAxis": 1,
            "semiMinorAxis": 1, "width": 1, "shape": [[0, 0], [1, 0], [1, 1]], "text": "a", "dimensions": [1, 1, 1],
        });
        let schema = Object::json_schema(&mut SchemaGenerator::default()).to_value();
        for (variant, (name, _)) in schema["oneOf"].as_array().unwrap().iter().zip(TYPES) {
            let mut described = Vec::from_iter(variant["properties"].as_object().unwrap().keys().map(String::as_str));
            let mut object: Value =
                described.iter().filter_map(|&member| Some((member, samples.get(member)?.clone()))).collect();
            (object["type"], object["stranger"]) = (name.into(), 0.into());
            if name == "plane" {
                object["dimensions"] = json!([1, 1]);
            }
            if name == "voxels" {
                object["coordinates"] = Value::Null;
            }
            let error = Object::deserialize(&object).unwrap_err().to_string();
            let mut read = Vec::from_iter(error.split_once("one of ").expect(&error).1.split(", "));
            described.sort_unstable();
            read.sort_unstable();
            assert_eq!(read, described, "{name}");
        }
    }
}
