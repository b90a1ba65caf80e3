//! Telling gestures from pointer events. The buttons and modifiers are CesiumJS's.

use std::collections::VecDeque;

use farglobe_protocol::stream::{Button, Modifier, Phase, Pointer};
use glam::DVec2;

/// CSS pixels that both fingers, or either one, must move before a tilt is told from a pinch.
const SLOP_OF_BOTH: f64 = 6.0;
const SLOP_OF_ONE: f64 = 24.0;
/// A flick's speed is taken over this many seconds before the release.
const FLICK_SECONDS: f64 = 0.1;
const MAX_TRAIL: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Pan,
    Orbit,
    Look,
    Zoom,
}

/// Lengths are CSS pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Stroke {
    /// A gesture begins, and needs a hold here.
    Hold(DVec2),
    Drag(Action, DVec2),
    Pinch {
        by: DVec2,
        halvings: f64,
        twist: f64,
    },
    /// The last finger has left, after this move and at this speed.
    Release {
        action: Action,
        by: DVec2,
        velocity: DVec2,
    },
}

#[derive(Clone, Copy)]
enum Gesture {
    Single(Action),
    Undecided([DVec2; 2]),
    Pinch,
    Tilt,
}

#[derive(Default)]
pub(super) struct Fingers {
    /// The first two; more are left out.
    down: Vec<(i64, DVec2)>,
    gesture: Option<Gesture>,
    /// Recent times and places of a single pointer.
    trail: VecDeque<(f64, DVec2)>,
}

impl Fingers {
    /// The middle of those that are down.
    pub(super) fn middle(&self) -> Option<DVec2> {
        (!self.down.is_empty()).then(|| self.down.iter().map(|(_, at)| at).sum::<DVec2>() / self.down.len() as f64)
    }

    pub(super) fn read(&mut self, event: &Pointer, now: f64, may_tilt: bool) -> Option<Stroke> {
        let (at, time) = (DVec2::from(event.at.map(|css| css.0)), event.time.map_or(now, |ms| ms.0 / 1000.0));
        let known = self.down.iter().position(|(id, _)| *id == event.pointer);
        if event.phase == Phase::Down {
            self.down.retain(|(id, _)| *id != event.pointer);
            (self.down.len() < 2).then(|| self.down.push((event.pointer, at)))?;
            let stroke = self.begin(action_of(event));
            self.trail.push_back((time, at));
            return stroke;
        }
        let (index, before) = (known?, self.pair());
        let by = at - std::mem::replace(&mut self.down[index].1, at);
        self.trail.retain(|(then, _)| time - then <= FLICK_SECONDS);
        if self.trail.len() < MAX_TRAIL {
            self.trail.push_back((time, at));
        }
        let gesture = self.gesture?;
        if event.phase != Phase::Move {
            self.down.remove(index);
            return match gesture {
                Gesture::Single(action) if event.phase == Phase::Up => {
                    let (then, from) = self.trail[0];
                    let velocity = if time - then > 0.02 { (at - from) / (time - then) } else { DVec2::ZERO };
                    Some(Stroke::Release { action, by, velocity })
                }
                _ => self.begin(Action::Pan),
            };
        }
        match gesture {
            Gesture::Single(action) => Some(Stroke::Drag(action, by)),
            Gesture::Tilt => Some(Stroke::Drag(Action::Orbit, DVec2::Y * by.y / 2.0)),
            Gesture::Pinch => Some(pinch(before?, self.pair()?)),
            Gesture::Undecided(from) => self.decide(from, self.pair()?, may_tilt),
        }
    }

    fn pair(&self) -> Option<[DVec2; 2]> {
        Some([self.down.first()?.1, self.down.get(1)?.1])
    }

    fn begin(&mut self, action: Action) -> Option<Stroke> {
        self.gesture = Some(self.pair().map_or(Gesture::Single(action), Gesture::Undecided));
        self.trail.clear();
        self.middle().map(Stroke::Hold)
    }

    fn decide(&mut self, from: [DVec2; 2], to: [DVec2; 2], may_tilt: bool) -> Option<Stroke> {
        let [a, b] = [0, 1].map(|i| to[i] - from[i]);
        let have_both_moved = a.length().min(b.length()) >= SLOP_OF_BOTH;
        if !have_both_moved && a.length().max(b.length()) < SLOP_OF_ONE {
            return None;
        }
        let is_upright = |by: DVec2| by.y.abs() > 2.0 * by.x.abs();
        let tilts = may_tilt && have_both_moved && is_upright(a) && is_upright(b) && a.y * b.y > 0.0;
        self.gesture = Some(if tilts { Gesture::Tilt } else { Gesture::Pinch });
        Some(if tilts { Stroke::Drag(Action::Orbit, DVec2::Y * (a.y + b.y) / 2.0) } else { pinch(from, to) })
    }
}

fn action_of(event: &Pointer) -> Action {
    match (event.button, event.modifier) {
        (Button::Middle, _) | (_, Some(Modifier::Ctrl)) => Action::Orbit,
        (Button::Right, _) => Action::Zoom,
        (Button::Left, Some(Modifier::Shift)) => Action::Look,
        (Button::Left, None) => Action::Pan,
    }
}

fn pinch([a, b]: [DVec2; 2], [c, d]: [DVec2; 2]) -> Stroke {
    let (from, to) = (b - a, d - c);
    let halvings = (to.length().max(1.0) / from.length().max(1.0)).log2();
    Stroke::Pinch { by: (c + d - a - b) / 2.0, halvings, twist: from.perp_dot(to).atan2(from.dot(to)) }
}
