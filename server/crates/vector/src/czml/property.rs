//! A value over time, with its references linked.

use std::sync::Arc;

use farglobe_geo::{EarthTurn, Interpolation, Samples};
use farglobe_protocol::Place;
use farglobe_protocol::object::Position;
use glam::DQuat;
use serde_json::Value;

use crate::entity::{rings_size, value_size};
use crate::places::from_ecef;
use crate::time::{Interval, covers};

pub enum Source {
    Absent,
    Text(Arc<str>),
    Json(Arc<Value>),
    /// With how many of the four are used. A constant is a single sample.
    Numbers(Samples<4>, usize),
    List(Arc<[f64]>),
    Places(Arc<[Vec<Place>]>),
    Link(Arc<Property>),
    /// The way that a position moves.
    Velocity(Arc<Property>),
    /// Lists of positions.
    Links(Vec<Vec<Arc<Property>>>),
}

#[derive(Default)]
pub struct Property {
    /// Where they overlap, the later counts.
    pub pieces: Vec<(Interval, Source)>,
    /// What an entity's `position` has in their place.
    pub position: Option<Position>,
    /// The longest chain of references from it.
    pub depth: usize,
    /// The most bytes that its value adds to an object, at any time.
    pub weight: usize,
}

impl Source {
    pub fn weight(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Json(value) => value_size(value),
            Self::List(numbers) => size_of_val(&**numbers),
            Self::Places(lists) => rings_size(lists),
            Self::Link(target) => target.weight,
            Self::Links(lists) => lists.iter().map(|list| (list.len() + 1) * size_of::<Place>()).sum(),
            Self::Absent | Self::Numbers(..) | Self::Velocity(_) => 0,
        }
    }
}

impl Property {
    /// Never a link.
    pub fn at(&self, time: f64) -> Option<&Source> {
        match &self.pieces.iter().rfind(|piece| covers(piece.0, [time; 2]))?.1 {
            Source::Link(target) => target.at(time),
            source => Some(source),
        }
    }

    /// Whether it is the same throughout `during`.
    pub fn is_steady(&self, during: Interval) -> bool {
        let last = self.pieces.iter().rfind(|(interval, _)| interval[0] <= during[1] && during[0] <= interval[1]);
        let is_even = |source: &Source| match source {
            Source::Numbers(samples, _) => samples.times.len() == 1,
            Source::Link(target) => target.is_steady(during),
            Source::Velocity(_) => false,
            Source::Links(lists) => lists.iter().flatten().all(|target| !target.moves()),
            _ => true,
        };
        !self.moves() && last.is_none_or(|(interval, source)| covers(*interval, during) && is_even(source))
    }

    fn moves(&self) -> bool {
        matches!(self.position, Some(Position::Moving(_)))
    }

    pub fn place(&self, turn: &EarthTurn) -> Option<Place> {
        match self.position.as_ref()? {
            Position::Fixed(place) => Some(*place),
            Position::Moving(track) => from_ecef(turn.body, track.at(turn.unix_seconds, turn)?.into()).ok(),
        }
    }

    pub fn json(&self, time: f64) -> Option<Value> {
        Some(match self.at(time)? {
            Source::Text(text) => Value::from(&**text),
            Source::Json(value) => Value::clone(value),
            Source::Numbers(samples, 1) => samples.at(time)?[0].into(),
            Source::Numbers(samples, width) => samples.at(time)?.into_iter().take(*width).collect(),
            _ => return None,
        })
    }
}

/// Quaternions that are sampled linearly turn at an even rate.
pub fn rotation(samples: &Samples<4>, time: f64) -> Option<DQuat> {
    let unit = |parts: [f64; 4]| glam::DVec4::from(parts).try_normalize().map(DQuat::from_vec4);
    let after = samples.times.partition_point(|&sample| sample < time);
    let is_linear = samples.interpolation == Interpolation::Linear || samples.degree == 1;
    if !is_linear || after == 0 || after == samples.times.len() {
        return unit(samples.at(time)?);
    }
    let share = (time - samples.times[after - 1]) / (samples.times[after] - samples.times[after - 1]);
    unit(unit(samples.values[after - 1])?.slerp(unit(samples.values[after])?, share).into())
}
