//! Listing many shapes on several cores. A run of objects that turns out to need content, or has a fault, is left to be
//! listed in its turn, so the list is the same either way.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use farglobe_draw::DrawList;
use farglobe_protocol::Entry;
use farglobe_protocol::object::{Form, Kind};

use super::shapes::{Gathered, Gathering};
use super::{Staging, list_each, warming};
use crate::helpers::with_helpers;
use crate::pass::Aside;

pub(super) const AT_ONCE: usize = 20 * warming::AT_ONCE;
/// Fewer are listed before another thread has started.
const LEAST_RUNS: usize = 3;

pub(super) struct Listed(Gathered, Aside);

/// Signs count towards a limit of the whole view.
fn stands_alone(entry: &Entry) -> bool {
    matches!(&entry.object.kind, Kind::Shape(shape) if !matches!(shape.form, Form::Label(..) | Form::Billboard(..)))
}

/// For each run of `AT_ONCE`, or for none.
pub(super) fn list(entries: &[&Arc<Entry>], staging: &Staging, gathering: &Gathering) -> Vec<Option<Listed>> {
    if entries.len() < LEAST_RUNS * AT_ONCE || gathering.lists_owners {
        return Vec::new();
    }
    let (scene, turn, heights, pass) = (staging.scene, staging.turn, &staging.heights, &*staging.pass);
    let (vantage, view, ephemeris) = (gathering.vantage, gathering.list.view, gathering.list.ephemeris);
    let run = |entries: &[&Arc<Entry>]| {
        let (mut pass, mut list) = (pass.lend(), DrawList::empty(view, ephemeris));
        list.shapes.draws.reserve(entries.len());
        let mut staging = Staging::new(scene, turn, heights.fresh(), &mut pass);
        let mut gathering = Gathering::new(&staging, vantage, &mut list);
        for some in entries.chunks(warming::AT_ONCE) {
            some.iter().all(|entry| stands_alone(entry)).then_some(())?;
            list_each(some, &mut staging, &mut gathering, vantage, true);
            staging.pass.report.is_complete().then_some(())?;
        }
        Some(Listed(gathering.into_gathered(), pass.into_aside()?))
    };

    let (next, listed) = (AtomicUsize::new(0), Vec::from_iter(entries.chunks(AT_ONCE).map(|_| OnceLock::new())));
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        for (index, own) in indices.map_while(|index| Some((index, entries.chunks(AT_ONCE).nth(index)?))) {
            listed[index].get_or_init(|| run(own));
        }
    };
    with_helpers(listed.len() * 2 / LEAST_RUNS, work);
    listed.into_iter().map(|own| own.into_inner().flatten()).collect()
}

impl Listed {
    /// False if it has to be listed again.
    pub(super) fn join(self, staging: &mut Staging, gathering: &mut Gathering) -> bool {
        let fits = gathering.may_take_in(&self.0) && staging.pass.take_in(self.1);
        if fits {
            gathering.take_in(self.0);
        }
        fits
    }
}
