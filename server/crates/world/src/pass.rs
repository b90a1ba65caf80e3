//! One walk over a scene, and its account of what is still lacking.

use std::collections::BTreeSet;

use farglobe_content::{Demand, Fault, LoadError, Location, Recipe, Slot, Urgency};
use farglobe_protocol::Problem;

/// Far more than any picture can show: a tree that multiplies without end is stopped here.
const MAX_TILES_VISITED: usize = 200_000;
/// Of primitives, counting each instance, and of splats. Each takes memory and time in every frame.
const MAX_DRAWN: [usize; 2] = [2_000_000, 7_000_000];
const MAX_TILES_LOOKED_AHEAD: usize = 2000;
const MAX_FAILURES: usize = 16;
const MAX_CREDITS: usize = 100;
const MAX_CREDIT_CHARS: usize = 500;

#[derive(Debug, Clone, Copy)]
pub struct Aim {
    /// Also load coarse tiles, and draw them where fine ones are lacking. What is drawn once all is loaded is the same.
    pub stand_ins: bool,
    /// A pick needs no imagery, and only what lies in the rectangle with this corner and size.
    pub picked: Option<[[u32; 2]; 2]>,
    /// Only the rectangle with this corner and size will be drawn.
    pub part: Option<[[u32; 2]; 2]>,
    /// It is a face of a panorama.
    pub is_all_round: bool,
    pub effort: Effort,
    /// The scene's own camera fills the picture, whatever its `cameras` are.
    pub is_steering: bool,
    /// Of a live view.
    pub frame_rate: Option<usize>,
    /// Of the objects, only the markers, or only the others.
    pub markers: Option<bool>,
    /// Where what a live view's camera follows was last seen. It stays there while that is gone.
    pub last_followed: Option<farglobe_geo::Sphere>,
}

impl Aim {
    pub fn picture(stand_ins: bool, effort: Effort) -> Self {
        let (picked, part, is_all_round, is_steering, frame_rate, markers, last_followed) = Default::default();
        Self { stand_ins, picked, part, is_all_round, effort, is_steering, frame_rate, markers, last_followed }
    }

    pub fn pick(stand_ins: bool, pixels: &[[u32; 2]]) -> Self {
        Self::within(stand_ins, Self::rectangle_of(pixels.iter().copied()))
    }

    /// The corner and the size of the least that holds them all.
    pub fn rectangle_of(pixels: impl Iterator<Item = [u32; 2]> + Clone) -> [[u32; 2]; 2] {
        let along = |axis: usize| pixels.clone().map(move |pixel| pixel[axis]);
        let corner = [0, 1].map(|axis| along(axis).min().unwrap_or(0));
        [corner, [0, 1].map(|axis| along(axis).max().unwrap_or(0) - corner[axis] + 1)]
    }

    pub fn within(stand_ins: bool, rectangle: [[u32; 2]; 2]) -> Self {
        Self { picked: Some(rectangle), ..Self::picture(stand_ins, Effort::FULL) }
    }
}

/// How much less than a still a moving view may do.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Effort {
    /// Of the picture's width and height.
    pub scale: f64,
    /// Multiplies every `maximumScreenSpaceError`.
    pub coarseness: f64,
    pub may_antialias: bool,
}

impl Effort {
    pub const FULL: Self = Self { scale: 1.0, coarseness: 1.0, may_antialias: true };
}

#[derive(Debug, Default)]
pub struct Report {
    pub loaded: usize,
    pub pending: usize,
    /// Each scene member that is waited for, with its URL.
    pub awaited: BTreeSet<String>,
    /// The first few.
    pub failures: Vec<Problem>,
    /// Content has loaded, and waits only for its style.
    pub is_styling: bool,
    /// If something in the scene changes with time: the seconds, before and after now, within which nothing does.
    pub calm: Option<f64>,
    /// The Unix seconds that the scene's data covers.
    pub span: Option<[f64; 2]>,
    /// Of what is drawn.
    pub credits: BTreeSet<String>,
    /// The picture itself shows them.
    pub are_credits_drawn: bool,
}

impl Report {
    pub(crate) fn cover(&mut self, [start, stop]: [f64; 2]) {
        self.span = Some(self.span.map_or([start, stop], |[first, last]| [first.min(start), last.max(stop)]));
    }

    pub(crate) fn changes_in(&mut self, seconds: f64) {
        self.calm = Some(self.calm.map_or(seconds, |calm| calm.min(seconds)));
    }

    pub fn is_complete(&self) -> bool {
        self.pending == 0 && self.failures.is_empty()
    }
}

/// What a pass found. Once `report` is complete that depends on the question alone, never on what was cached.
pub struct Outcome<T> {
    pub found: T,
    pub report: Report,
    /// What the view holds in memory.
    pub byte_size: usize,
}

pub fn status_of(fault: Fault) -> u16 {
    match fault {
        Fault::Content => 422,
        Fault::Source => 502,
        Fault::Busy => 503,
        Fault::Internal => 500,
    }
}

/// The scene member on whose behalf something is loaded.
#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) field: String,
    pub(crate) url: String,
}

impl Member {
    /// Another member of the same object.
    pub(crate) fn sibling(&self, name: &str) -> Self {
        let object = self.field.rsplit_once('.').map_or("", |(object, _)| object);
        Self { field: format!("{object}.{name}"), url: self.url.clone() }
    }
}

enum Access<'a> {
    Own(&'a mut Demand),
    /// On another thread, where nothing can be asked for.
    Lent(&'a Demand),
}

/// What a pass on another thread found, beside its draws.
pub(crate) struct Aside {
    report: Report,
    drawn: [usize; 2],
}

pub(crate) struct Pass<'a> {
    pub(crate) aim: Aim,
    demand: Access<'a>,
    pub(crate) report: Report,
    /// For debug views: the bounds of each tile of a tileset that is drawn, and its URI.
    pub(crate) marks: Vec<(farglobe_geo::Volume, std::sync::Arc<str>)>,
    visited: usize,
    looked_ahead: usize,
    drawn: [usize; 2],
}

impl<'a> Pass<'a> {
    pub(crate) fn run<T>(demand: &mut Demand, aim: Aim, work: impl FnOnce(&mut Pass) -> T) -> Outcome<T> {
        demand.begin_pass();
        let (report, marks, visited, looked_ahead, drawn) = Default::default();
        let mut pass = Pass { aim, demand: Access::Own(demand), report, marks, visited, looked_ahead, drawn };
        let (found, report) = (work(&mut pass), pass.report);
        Outcome { found, report, byte_size: demand.end_pass() }
    }

    fn demand(&self) -> &Demand {
        match &self.demand {
            Access::Own(demand) => demand,
            Access::Lent(demand) => demand,
        }
    }

    /// For another thread. To it all content is pending.
    pub(crate) fn lend(&self) -> Pass<'_> {
        let (report, marks, visited, looked_ahead, drawn) = Default::default();
        Pass { aim: self.aim, demand: Access::Lent(self.demand()), report, marks, visited, looked_ahead, drawn }
    }

    /// `None` if it lacked anything.
    pub(crate) fn into_aside(self) -> Option<Aside> {
        self.report.is_complete().then_some(Aside { report: self.report, drawn: self.drawn })
    }

    /// False, and nothing changes, if that would pass a limit.
    pub(crate) fn take_in(&mut self, Aside { report, drawn }: Aside) -> bool {
        let is_within = self.drawn[0].saturating_add(drawn[0]) <= MAX_DRAWN[0];
        if is_within {
            self.drawn[0] += drawn[0];
            report.calm.into_iter().for_each(|seconds| self.report.changes_in(seconds));
            report.span.into_iter().for_each(|span| self.report.cover(span));
        }
        is_within
    }

    /// What the scene's URLs are relative to.
    pub(crate) fn base(&self) -> Location {
        self.demand().base()
    }

    /// An empty claim on memory, and the most vertices that one shape may have.
    pub(crate) fn allowance(&self) -> (farglobe_memory::Claim, usize) {
        self.demand().allowance()
    }

    /// Content without which the picture is not complete.
    pub(crate) fn need<R: Recipe>(&mut self, member: &Member, recipe: &R, urgency: Urgency) -> Slot<R::Output> {
        let slot = self.hint(recipe, urgency);
        match &slot {
            Slot::Ready(_) => {
                self.report.loaded += 1;
                if let Access::Own(demand) = &mut self.demand {
                    demand.take_credits().iter().for_each(|credit| self.credit(credit));
                }
            }
            Slot::Failed(error) => self.fail(member, error),
            Slot::Pending => {
                self.report.pending += 1;
                self.report.awaited.insert(format!("{}: {}", member.field, member.url));
            }
        }
        slot
    }

    /// Content that may come in useful.
    pub(crate) fn hint<R: Recipe>(&mut self, recipe: &R, urgency: Urgency) -> Slot<R::Output> {
        match &mut self.demand {
            Access::Own(demand) => demand.get(recipe, urgency),
            Access::Lent(_) => Slot::Pending,
        }
    }

    pub(crate) fn fail(&mut self, member: &Member, error: &LoadError) {
        let status = status_of(error.fault);
        let failures = &mut self.report.failures;
        if failures.len() < MAX_FAILURES {
            let problem = Problem::new(status, format!("{}: {error}", member.field));
            failures.extend((!failures.contains(&problem)).then_some(problem));
        }
    }

    pub(crate) fn credit(&mut self, text: &str) {
        let (credits, text) = (&mut self.report.credits, text.trim());
        if !text.is_empty() && credits.len() < MAX_CREDITS && !credits.contains(text) {
            credits.insert(text.chars().take(MAX_CREDIT_CHARS).collect());
        }
    }

    /// The value, or `None` with the failure noted.
    pub(crate) fn check<T>(&mut self, member: &Member, result: Result<T, LoadError>) -> Option<T> {
        result.inspect_err(|error| self.fail(member, error)).ok()
    }

    /// Counted apart from visits, so that guesses can never make a view fail.
    pub(crate) fn may_look_ahead(&mut self) -> bool {
        self.looked_ahead += 1;
        self.looked_ahead <= MAX_TILES_LOOKED_AHEAD
    }

    /// Counts primitives and splats. False once there have been too many.
    pub(crate) fn may_draw(&mut self, member: impl FnOnce() -> Member, counts: [usize; 2]) -> bool {
        self.drawn = [0, 1].map(|i| self.drawn[i].saturating_add(counts[i]));
        let [most, most_splats] = MAX_DRAWN;
        let is_within = self.drawn[0] <= most && self.drawn[1] <= most_splats;
        if !is_within && self.report.failures.len() < MAX_FAILURES {
            let member = &member();
            let cause = format!(
                "the view needs over {most} primitives or {most_splats} splats; show less, or raise maximumScreenSpaceError"
            );
            self.fail(member, &LoadError::content(&member.url, cause));
        }
        is_within
    }

    /// For the next of several views, each with limits of its own. Gives the share of those that the last one took.
    pub(crate) fn count_afresh(&mut self) -> f64 {
        let ([primitives, splats], tiles) = (std::mem::take(&mut self.drawn), std::mem::take(&mut self.visited));
        let counts = [(primitives, MAX_DRAWN[0]), (splats, MAX_DRAWN[1]), (tiles, MAX_TILES_VISITED)];
        counts.into_iter().map(|(count, most)| count as f64 / most as f64).fold(0.0, f64::max)
    }

    /// Counts a tile. False once there have been too many.
    pub(crate) fn may_visit(&mut self, member: &Member) -> bool {
        self.visited += 1;
        if self.visited == MAX_TILES_VISITED + 1 {
            let cause = format!("the view needs over {MAX_TILES_VISITED} tiles; raise maximumScreenSpaceError");
            self.fail(member, &LoadError::content(&member.url, cause));
        }
        self.visited <= MAX_TILES_VISITED
    }
}
