//! The scene's objects.

mod clipping;
mod fit;
mod model;
mod placement;
mod shapes;
mod showing;
mod staging;
mod tileset;
mod vector;
mod warming;

use farglobe_draw::DrawList;
use farglobe_protocol::object::Kind;

pub(crate) use fit::sphere_of;
use model::OpenModel;
use shapes::Gathering;
use staging::Item;
pub(crate) use staging::Staging;
use tileset::OpenTileset;
pub use vector::check_inline_data;

use crate::select::Vantage;

/// Adds what one vantage sees of every object to the list.
pub(crate) fn select(staging: &mut Staging, vantage: &Vantage, list: &mut DrawList) {
    let mut gathering = Gathering::new(staging.scene, vantage, list);
    // A still is drawn only once all has loaded, so its shapes need not be listed again and again meanwhile.
    let lists_shapes = staging.pass.aim.stand_ins || staging.pass.report.pending == 0;
    let entries = Vec::from_iter(staging.scene.objects.iter());
    gathering.list.shapes.draws.reserve(entries.len());
    for some in entries.chunks(warming::AT_ONCE) {
        let made = some.iter().map(|entry| (&entry.object, entry.made.get().and_then(|made| made.downcast_ref())));
        warming::warm(made, vantage.view.projection);
        for entry in some.iter().filter(|entry| lists_shapes || !matches!(entry.object.kind, Kind::Shape(_))) {
            staging.visit(entry, &mut |staging, item| draw(staging, item, &mut gathering, lists_shapes));
        }
    }
    gathering.finish(staging);
}

fn draw(staging: &mut Staging, item: &Item, gathering: &mut Gathering, lists_shapes: bool) {
    let vantage = gathering.vantage;
    if staging.pass.aim.picked.is_some() && !item.is_pickable() {
        return;
    }
    match &item.object.kind {
        Kind::Shape(shape) if lists_shapes => gathering.shape(staging, item, shape),
        Kind::Tileset(content, detail) => {
            if let Some(tileset) = OpenTileset::new(item, content, detail, staging)
                && item.is_within_range(tileset.sphere().center, vantage)
            {
                tileset.select(vantage, staging.pass, &mut gathering.list.meshes, &mut gathering.grounds);
            }
            gathering.trail(staging, item, &content.spot);
        }
        Kind::Model(content, enlargement) => {
            if let Some(model) = OpenModel::new(item, content, enlargement, staging)
                && item.is_within_range(model.sphere().center, vantage)
            {
                model.select(vantage, staging.pass, &mut gathering.list.meshes);
            }
            gathering.trail(staging, item, &content.spot);
        }
        _ => {}
    }
}
