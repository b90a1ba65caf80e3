//! The scene's objects.

mod clipping;
mod model;
mod placement;
mod showing;
mod tileset;

use farglobe_draw::MeshDraw;
use farglobe_geo::Sphere;
use farglobe_protocol::object::Kind;
use farglobe_protocol::{Object, Time};

use model::OpenModel;
pub(crate) use showing::seconds_played;
use tileset::OpenTileset;

use crate::pass::Pass;
use crate::select::Vantage;

/// An object whose own file has loaded.
pub(crate) enum OpenObject<'a> {
    Tileset(OpenTileset<'a>),
    Model(OpenModel<'a>),
}

impl<'a> OpenObject<'a> {
    pub(crate) fn new(id: &'a str, object: &'a Object, time: Time, pass: &mut Pass) -> Option<Self> {
        match &object.kind {
            Kind::Tileset(content, detail) => OpenTileset::new(id, content, detail, time, pass).map(Self::Tileset),
            Kind::Model(content, enlargement) => OpenModel::new(id, content, enlargement, time, pass).map(Self::Model),
            _ => None,
        }
    }

    /// ECEF.
    pub(crate) fn sphere(&self) -> Sphere {
        match self {
            Self::Tileset(tileset) => tileset.sphere(),
            Self::Model(model) => model.sphere(),
        }
    }

    pub(crate) fn select(&self, vantage: &Vantage, pass: &mut Pass, draws: &mut Vec<MeshDraw>) {
        match self {
            Self::Tileset(tileset) => tileset.select(vantage, pass, draws),
            Self::Model(model) => model.select(vantage, pass, draws),
        }
    }
}
