//! Reading shapes and vector data ahead of any frame, so that a change that brings a bad one can be refused.

use std::sync::Arc;

use farglobe_content::{ContentAt, Demand, IsYetToCome};
use farglobe_geo::EarthTurn;
use farglobe_protocol::object::Kind;
use farglobe_protocol::{Entry, Scene};

use super::shapes::check_figure;
use super::staging::{Family, Item, Staging, prepared};
use super::vector;

use crate::globe::Heights;
use crate::pass::{Aim, Effort, Outcome, Pass};

/// What it makes and loads is kept for the frames that follow. `entries` are some of the scene's, shown or not.
pub fn check(scene: &Scene, entries: &[Arc<Entry>], demand: &mut Demand) -> Outcome<()> {
    let projection = scene.world();
    // No fault depends on how the Earth has turned.
    let turn =
        EarthTurn { body: scene.body, unix_seconds: scene.time.unix_seconds, ecef_from_stars: glam::DMat3::IDENTITY };
    let mut check = |staging: &mut Staging, item: &Item| {
        if let Kind::Shape(shape) = &item.object.kind {
            check_figure(staging, item, shape, projection);
        }
    };
    Pass::run(demand, Aim::picture(false, Effort::FULL), |pass| {
        let (mut staging, family) = (Staging::new(scene, turn, Heights::new(None, None), pass), Family::default());
        for entry in entries {
            let item = Item {
                object: &entry.object,
                id: &entry.id,
                entity: None,
                base: None,
                prepared: prepared(entry),
                family: &family,
            };
            match &entry.object.kind {
                Kind::Vector(_, own, _)
                    if own.url.as_deref().is_some_and(|url| may_be_to_come(&mut staging, &item, url)) => {}
                Kind::Vector(..) => vector::visit(&mut staging, &item, &mut check),
                _ => check(&mut staging, &item),
            }
        }
    })
}

/// A scene may name an upload before the file is sent.
fn may_be_to_come(staging: &mut Staging, item: &Item, url: &str) -> bool {
    let recipe = IsYetToCome(ContentAt::new(&staging.base.for_template(url), url));
    staging.pass.need(&item.member("url", url), &recipe, 0.0).ready().is_none_or(|is| *is)
}
