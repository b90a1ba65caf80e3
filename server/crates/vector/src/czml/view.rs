//! One graphic's members at one time. A value of the wrong type counts as absent.

use std::collections::BTreeMap;
use std::sync::Arc;

use farglobe_geo::EarthTurn;
use farglobe_protocol::object::{Degrees, HeightReference, NearFar, Spot};
use farglobe_protocol::{Color, Place, Within};

use super::property::{Property, Source};
use super::subject::Subject;
use crate::shapes::{self, color_of, within};

pub type Group = BTreeMap<String, Arc<Property>>;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub subject: &'a Subject,
    pub group: &'a Group,
    pub turn: &'a EarthTurn,
}

impl<'a> View<'a> {
    fn source(self, name: &str) -> Option<&'a Source> {
        self.group.get(name)?.at(self.turn.unix_seconds)
    }

    pub fn text(self, name: &str) -> Option<&'a Arc<str>> {
        if let Source::Text(text) = self.source(name)? { Some(text) } else { None }
    }

    /// One of the upper-case names of an enumeration.
    pub fn choice<T: Copy>(self, name: &str, options: &[(&str, T)]) -> Option<T> {
        let text = self.text(name)?;
        options.iter().find(|option| *option.0 == **text).map(|option| option.1)
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        if let Source::Json(value) = self.source(name)? { value.as_bool() } else { None }
    }

    pub fn numbers<const N: usize>(self, name: &str) -> Option<[f64; N]> {
        match self.source(name)? {
            Source::Numbers(samples, width) if *width == N => {
                samples.at(self.turn.unix_seconds)?.first_chunk().copied()
            }
            Source::Json(value) if N == 1 => Some([value.as_f64()?; N]),
            _ => None,
        }
    }

    pub fn number<const MIN: i64, const MAX: i64>(self, name: &str) -> Option<Within<MIN, MAX>> {
        self.numbers(name).map(|[number]| within(number))
    }

    pub fn pair<const MIN: i64, const MAX: i64>(self, name: &str) -> Option<[Within<MIN, MAX>; 2]> {
        self.numbers(name).map(|pair| pair.map(within))
    }

    /// From radians.
    pub fn angle(self, name: &str) -> Option<Degrees> {
        self.numbers(name).map(|[radians]| within(radians.to_degrees() % 360.0))
    }

    pub fn color(self, name: &str) -> Option<Color> {
        self.numbers(name).map(color_of)
    }

    pub fn near_far(self, name: &str) -> Option<Box<NearFar>> {
        self.numbers(name).map(|numbers| Box::new(numbers.map(within)))
    }

    pub fn list(self, name: &str) -> Option<&'a [f64]> {
        if let Source::List(numbers) = self.source(name)? { Some(numbers) } else { None }
    }

    /// `None` also while one that is referred to has no position.
    pub fn place_lists(self, name: &str) -> Option<Vec<Vec<Place>>> {
        match self.source(name)? {
            Source::Places(lists) => Some(lists.to_vec()),
            Source::Links(lists) => {
                lists.iter().map(|list| list.iter().map(|one| one.place(self.turn)).collect()).collect()
            }
            _ => None,
        }
    }

    pub fn positions(self) -> Option<Vec<Place>> {
        self.place_lists("positions")?.pop()
    }

    pub fn height_reference(self, name: &str) -> HeightReference {
        match self.text(name) {
            Some(text) if text.starts_with("CLAMP_TO_") => HeightReference::ClampToGround,
            Some(text) if text.starts_with("RELATIVE_TO_") => HeightReference::RelativeToGround,
            _ => HeightReference::None,
        }
    }

    pub fn spot(self) -> Option<Spot> {
        Some(shapes::spot(self.subject.position.position.clone()?, self.height_reference("heightReference")))
    }
}
