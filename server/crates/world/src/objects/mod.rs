//! The scene's objects.

mod along_rays;
mod checking;
pub(crate) mod clipping;
mod draping;
mod fit;
mod in_parallel;
mod model;
mod placement;
mod shapes;
mod showing;
mod staging;
mod stretching;
mod tileset;
mod vector;
mod voxels;
mod warming;

use std::sync::Arc;

use farglobe_draw::DrawList;
use farglobe_protocol::frame::{Effect, Selected, Silhouette};
use farglobe_protocol::object::Kind;
use farglobe_protocol::{Entry, Scene};

pub(crate) use along_rays::AlongRays;
pub use checking::check;
pub(crate) use fit::sphere_of;
use model::OpenModel;
use shapes::Gathering;
pub(crate) use shapes::{signed, stretch_to};
use staging::Item;
pub(crate) use staging::Staging;
use tileset::OpenTileset;
use voxels::OpenVoxels;

use crate::select::Vantage;

/// A still is drawn only once all has loaded, so its shapes need not be listed again and again meanwhile.
fn lists_shapes(staging: &Staging) -> bool {
    staging.pass.aim.stand_ins || staging.pass.report.pending == 0
}

fn entries_to_list<'a>(staging: &Staging<'a, '_>) -> Vec<&'a Arc<Entry>> {
    let (scene, lists_shapes) = (staging.scene, lists_shapes(staging));
    if !lists_shapes && scene.objects.are_all_shapes() {
        return Vec::new();
    }
    let mut entries = Vec::from_iter(scene.objects.iter());
    entries.retain(|entry| lists_shapes || !matches!(entry.object.kind, Kind::Shape(_)));
    if let Some(only) = &scene.debug.objects {
        entries.retain(|entry| lineage(entry, scene).any(|id| only.contains(id)));
    }
    entries
}

/// Adds what one vantage sees of every object to the list. Tiles are chosen for `chooser`.
pub(crate) fn select(staging: &mut Staging, vantage: &Vantage, chooser: &Vantage, list: &mut DrawList) {
    let mut gathering = Gathering::new(staging, vantage, list);
    let (entries, lists_shapes) = (entries_to_list(staging), lists_shapes(staging));
    gathering.list.shapes.draws.reserve(entries.len());
    let mut asides =
        if lists_shapes { in_parallel::list(&entries, staging, &gathering) } else { Vec::new() }.into_iter();
    for some in entries.chunks(in_parallel::AT_ONCE) {
        if !asides.next().flatten().is_some_and(|aside| aside.join(staging, &mut gathering)) {
            list_each(some, staging, &mut gathering, chooser, lists_shapes);
        }
    }
    gathering.finish(staging);
}

fn list_each(
    entries: &[&Arc<Entry>],
    staging: &mut Staging,
    gathering: &mut Gathering,
    chooser: &Vantage,
    lists_shapes: bool,
) {
    for some in entries.chunks(warming::AT_ONCE) {
        let made = some.iter().map(|entry| (&entry.object, entry.made.get().and_then(|made| made.downcast_ref())));
        warming::warm(made, gathering.vantage.view.projection);
        for entry in some {
            staging.visit(entry, &mut |staging, item| draw(staging, item, gathering, chooser, lists_shapes));
        }
    }
}

/// Its own id, and those of the groups that it is in.
fn lineage<'a>(entry: &'a Entry, scene: &'a Scene) -> impl Iterator<Item = &'a str> {
    std::iter::successors(Some(entry), |entry| Some(&**scene.objects.get(entry.object.common.parent.as_deref()?)?))
        .map(|entry| &*entry.id)
}

/// A silhouette round a group goes round its members.
pub(crate) fn with_members(effect: &Effect, scene: &Scene) -> Effect {
    let is_group = |id: &&str| scene.objects.get(id).is_some_and(|entry| matches!(entry.object.kind, Kind::Group(_)));
    let Effect::Silhouette(own) = effect else { return effect.clone() };
    let groups = rustc_hash::FxHashSet::from_iter(own.selected.iter().map(|one| &*one.object).filter(is_group));
    if groups.is_empty() {
        return effect.clone();
    }
    let members = scene.objects.iter().filter(|entry| lineage(entry, scene).any(|id| groups.contains(id)));
    let members = members.map(|entry| Selected { object: entry.id.to_string(), features: None });
    Effect::Silhouette(Silhouette { selected: own.selected.iter().cloned().chain(members).collect(), ..*own })
}

fn draw(staging: &mut Staging, item: &Item, gathering: &mut Gathering, chooser: &Vantage, lists_shapes: bool) {
    let vantage = gathering.vantage;
    let aim = &staging.pass.aim;
    let is_marker = || matches!(&item.object.kind, Kind::Shape(shape) if shape.form.marker().is_some());
    if aim.picked.is_some() && !item.is_pickable()
        || aim.markers == Some(true) && !is_marker()
        || !item.layers().meets(staging.scene.camera.layers)
    {
        return;
    }
    match &item.object.kind {
        Kind::Shape(shape) if lists_shapes => gathering.shape(staging, item, shape),
        Kind::Tileset(content, detail) => {
            if let Some(tileset) = OpenTileset::new(item, content, detail, staging)
                && item.is_within_range(tileset.sphere().center, vantage)
            {
                tileset.select(chooser, staging.pass, &mut gathering.list.meshes, &mut gathering.grounds);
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
        Kind::Voxels(object) => {
            if let Some(voxels) = OpenVoxels::new(item, object, staging)
                && item.is_within_range(voxels.sphere().center, vantage)
            {
                voxels.select(chooser, staging.pass, gathering.list);
            }
        }
        Kind::Shape(_) | Kind::Group(_) | Kind::Vector(..) => {}
    }
}
