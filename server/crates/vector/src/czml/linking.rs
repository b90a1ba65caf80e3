//! Following references, and making drafts' pieces ready to be read at any time.

use std::collections::HashMap;
use std::sync::Arc;

use farglobe_geo::{Leg, Samples, Track};
use farglobe_protocol::object::Position;
use glam::DVec4;

use super::datum::Datum;
use super::packets::{Drafts, OWN, Piece};
use super::property::{Property, Source};
use crate::entity::track_size;
use crate::meter::Meter;
use crate::places::from_ecef;
use crate::time::{EVER, Interval, overlap};
use crate::{Result, excerpt};

const MAX_CHAIN: usize = 32;

/// An entity's index, a group and a member.
type Key<'a> = (usize, &'a str, &'a str);

pub struct Linker<'a> {
    drafts: &'a Drafts,
    meter: &'a Meter<'a>,
    linked: HashMap<Key<'a>, Arc<Property>>,
    chain: Vec<Key<'a>>,
}

impl<'a> Linker<'a> {
    pub fn new(drafts: &'a Drafts, meter: &'a Meter<'a>) -> Self {
        Self { drafts, meter, linked: HashMap::new(), chain: Vec::new() }
    }

    /// One that was never written has no value at any time.
    pub fn property(&mut self, index: usize, group: &str, member: &str) -> Result<Arc<Property>> {
        let groups = &self.drafts.all[index].groups;
        let found = groups.get_key_value(group).and_then(|(group, all)| Some((*group, all.get_key_value(member)?)));
        let Some((group, (member, pieces))) = found else { return Ok(Arc::default()) };
        let key = (index, group, member.as_str());
        if let Some(property) = self.linked.get(&key) {
            return Ok(property.clone());
        }
        if self.chain.contains(&key) {
            return Err("its references go in a circle".into());
        }
        let too_long = || format!("it leads through more than {MAX_CHAIN} references");
        if self.chain.len() > MAX_CHAIN {
            return Err(too_long());
        }
        self.chain.push(key);
        self.meter.keep(4 * size_of::<Property>() + member.len() + pieces.len() * size_of::<(Interval, Source)>())?;
        let mut property = Property::default();
        if (group, member.as_str()) == (OWN, "position") {
            property.position = self.position(index, pieces)?;
        } else {
            property.pieces.reserve_exact(pieces.len());
            for piece in pieces {
                let source = self.source(index, &piece.datum, member == "orientation")?;
                if let Source::Link(target) = &source {
                    property.depth = property.depth.max(target.depth + 1);
                }
                property.weight = property.weight.max(source.weight());
                property.pieces.push((piece.interval, source));
            }
        }
        self.chain.pop();
        if property.depth > MAX_CHAIN {
            return Err(too_long());
        }
        Ok(self.linked.entry(key).or_insert(Arc::new(property)).clone())
    }

    fn follow(&mut self, from: usize, reference: &str) -> Result<Arc<Property>> {
        let (id, path) = split(reference)
            .ok_or_else(|| format!("{} is not a reference, such as \"id#position\"", excerpt(reference)))?;
        let index = if id.is_empty() { Some(from) } else { self.drafts.by_id.get(id.as_str()).copied() };
        let index = index.ok_or_else(|| format!("no packet has the id {} that it refers to", excerpt(&id)))?;
        match path.split_first() {
            Some((group, rest @ [_, ..])) => self.property(index, group, &rest.join(".")),
            _ => self.property(index, OWN, &path.concat()),
        }
    }

    /// Only its position is kept, so that no chain of references runs on through it.
    fn follow_position(&mut self, from: usize, reference: &str) -> Result<Arc<Property>> {
        Ok(Some(self.follow(from, reference)?).filter(|target| target.pieces.is_empty()).unwrap_or_default())
    }

    fn source(&mut self, index: usize, datum: &Datum, is_rotation: bool) -> Result<Source> {
        Ok(match datum {
            Datum::Absent => Source::Absent,
            Datum::Text(text) => Source::Text(text.clone()),
            Datum::Json(value) => Source::Json(value.clone()),
            Datum::List(numbers) => Source::List(numbers.clone()),
            Datum::Places(lists) => Source::Places(lists.clone()),
            Datum::Numbers([a, b, c, d, ..], width) => Source::Numbers(constant([*a, *b, *c, *d]), *width),
            Datum::Sampled(series) => {
                self.meter.keep(series.rows.len() * size_of::<[f64; 5]>())?;
                let mut samples = series.samples(|_| None);
                // A quaternion and its negative are one rotation, but only the nearer can be interpolated to.
                for i in (1..samples.values.len()).filter(|_| is_rotation) {
                    let [before, here] = [i - 1, i].map(|i| DVec4::from(samples.values[i]));
                    samples.values[i] = (here * before.dot(here).signum()).into();
                }
                Source::Numbers(samples, series.width)
            }
            Datum::Reference(reference) => Source::Link(self.follow(index, reference)?),
            Datum::Velocity(reference) => Source::Velocity(self.follow_position(index, reference)?),
            Datum::References(lists) => {
                let link =
                    |list: &Vec<String>| list.iter().map(|reference| self.follow_position(index, reference)).collect();
                Source::Links(lists.iter().map(link).collect::<Result<_>>()?)
            }
        })
    }

    fn position(&mut self, index: usize, pieces: &[Piece]) -> Result<Option<Position>> {
        let body = self.drafts.body;
        if let [Piece { interval, datum, is_inertial: false }] = pieces
            && *interval == EVER
        {
            match datum {
                Datum::Numbers([x, y, z, ..], _) => return Ok(Some(Position::Fixed(from_ecef(body, [*x, *y, *z])?))),
                Datum::Reference(reference) => return Ok(self.follow(index, reference)?.position.clone()),
                _ => {}
            }
        }
        let mut track = Track::default();
        for &Piece { interval, ref datum, is_inertial } in pieces {
            let leg = |samples| Leg { interval, samples, is_inertial, placed_on: Some(body), keeps_height: false };
            let legs = match datum {
                Datum::Numbers([x, y, z, ..], _) => vec![leg(constant([*x, *y, *z]))],
                Datum::Sampled(series) => {
                    vec![leg(series.samples(|&[.., x, y, z]| (series.width == 6).then_some([x, y, z])))]
                }
                Datum::Reference(reference) => match &self.follow(index, reference)?.position {
                    Some(Position::Fixed(place)) => {
                        vec![Leg { is_inertial: false, ..leg(constant(body.point_at(place.on_earth()).into())) }]
                    }
                    Some(Position::Moving(target)) => {
                        self.meter.scratch(track_size(target))?;
                        target
                            .0
                            .iter()
                            .map(|leg| Leg { interval: overlap(leg.interval, interval), ..leg.clone() })
                            .collect()
                    }
                    None => vec![leg(Samples::default())],
                },
                _ => vec![leg(Samples::default())],
            };
            let mut legs = Track(legs);
            self.meter.keep(track_size(&legs))?;
            track.0.append(&mut legs.0);
        }
        let has_samples = track.0.iter().any(|leg| !leg.samples.times.is_empty());
        Ok(has_samples.then(|| Position::Moving(Arc::new(track))))
    }
}

fn constant<const N: usize>(value: [f64; N]) -> Samples<N> {
    Samples { times: vec![0.0], values: vec![value], ..Samples::default() }
}

/// The id before `#`, and the names between dots after it. A backslash makes the next character plain.
fn split(reference: &str) -> Option<(String, Vec<String>)> {
    let (mut names, mut characters) = (vec![String::new()], reference.chars());
    while let Some(character) = characters.next() {
        match (character, names.len()) {
            ('#', 1) | ('.', 2..=8) => names.push(String::new()),
            ('\\', _) => names.last_mut()?.push(characters.next()?),
            _ => names.last_mut()?.push(character),
        }
    }
    (names.len() > 1).then(|| (names.remove(0), names))
}
