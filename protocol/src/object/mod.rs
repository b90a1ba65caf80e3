//! The scene's `objects`.

/// Declares structs of settings, each with its default.
macro_rules! settings {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty = $default:expr),* $(,)? })*) => {$(
        #[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
        $(#[$meta])*
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type),*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default),* }
            }
        }
    )*};
}

pub(crate) use settings;

mod clipping;
mod collection;
mod common;
mod content;
mod form;
mod marker;
mod material;
pub(crate) mod members;
mod render_state;
mod schema;
mod shape;
mod styling;
mod voxels;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

pub use clipping::*;
pub use collection::*;
pub use common::*;
pub use content::*;
pub use form::*;
pub use marker::*;
pub use material::*;
use members::{Members, text_of};
pub use render_state::*;
pub use shape::*;
pub use styling::*;
pub use voxels::*;

use crate::frame::ShadowMode;
use crate::parse::error_at;

#[derive(Debug, Clone, PartialEq)]
pub struct Object {
    pub common: Common,
    pub kind: Kind,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Tileset(Box<Content>, Detail),
    Model(Box<Content>, Enlargement),
    Voxels(Box<Voxels>),
    Shape(Box<Shape>),
    Group(Box<Group>),
    Vector(VectorFormat, Box<Vector>, Box<FeatureStyle>),
}

impl Object {
    pub fn content(&self) -> Option<&Content> {
        if let Kind::Tileset(content, _) | Kind::Model(content, _) = &self.kind { Some(content) } else { None }
    }

    pub fn is_shown(&self) -> bool {
        self.common.show
    }

    pub(crate) fn read<E: Error>(mut members: Members) -> Result<Self, E> {
        let name = &*members.type_name()?;
        let kind = match name {
            "tileset" => Kind::Tileset(Content::read(&mut members, false)?, members.part()?),
            "model" => Kind::Model(Content::read(&mut members, true)?, members.part()?),
            "voxels" => Kind::Voxels(Voxels::read(&mut members)?),
            "group" => Kind::Group(members.part()?),
            "geojson" => Kind::Vector(VectorFormat::Geojson, members.part()?, members.part()?),
            "kml" => Kind::Vector(VectorFormat::Kml, members.part()?, Box::default()),
            "czml" => Kind::Vector(VectorFormat::Czml, members.part()?, Box::default()),
            _ => Kind::Shape(Box::new(Shape::read(name, &mut members)?.ok_or_else(|| {
                error_at(
                    "type",
                    format!(
                        "{name:?} is not supported; this version has {}",
                        schema::TYPES.map(|entry| entry.0).join(", ")
                    ),
                )
            })?)),
        };
        let object = Self { common: members.part()?, kind };
        members.finish()?;
        match &object.kind {
            Kind::Vector(_, vector, _) if vector.url.is_some() == vector.data.is_some() => {
                Err(error_at("url", "is required, or else data"))
            }
            Kind::Vector(_, vector, _) if vector.url.is_none() && !vector.headers.is_empty() => {
                Err(error_at("headers", "need a url"))
            }
            Kind::Group(group) if group.origin.is_none() && group.is_moved() => {
                Err(error_at("origin", "is required to move a group"))
            }
            Kind::Shape(shape) if object.common.shadows.is_some() && !shape.form.has_surface() => {
                Err(error_at("shadows", "is not for lines or markers"))
            }
            Kind::Shape(shape) if object.common.shadows.is_some_and(ShadowMode::casts) && shape.form.is_draped() => {
                Err(error_at("shadows", "a draped shape can only receive them"))
            }
            _ => Ok(object),
        }
    }
}

impl Group {
    pub fn is_moved(&self) -> bool {
        self.position.is_some()
            || self.heading.or(self.pitch).or(self.roll).is_some()
            || self.scale.is_some()
            || self.offset.is_some()
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::read(Members::of(&text_of(deserializer)?)?)
    }
}
