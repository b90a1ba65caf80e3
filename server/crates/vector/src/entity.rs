//! What a feature, a placemark or a packet becomes, and the memory that it takes.

use std::fmt;
use std::sync::Arc;

use farglobe_geo::{EarthTurn, Leg, Track};
use farglobe_protocol::object::{Content, Form, Kind, Label, Metres, Position, Shape, Spot};
use farglobe_protocol::{Object, Place};
use serde_json::{Map, Value};

use crate::settings::Settings;

#[derive(Debug, Clone)]
pub struct Entity {
    pub id: Option<Arc<str>>,
    /// Those that stay as they are. They may still have availability and a moving position.
    pub objects: Vec<Object>,
    pub changing: Option<Changing>,
}

type Make = dyn Fn(&EarthTurn) -> Vec<Object> + Send + Sync;

/// The parts of an entity that depend on time in other ways.
#[derive(Clone)]
pub struct Changing {
    make: Arc<Make>,
    byte_size: usize,
    settings: Settings,
}

impl Changing {
    pub(crate) fn new(byte_size: usize, make: impl Fn(&EarthTurn) -> Vec<Object> + Send + Sync + 'static) -> Self {
        Self { make: Arc::new(make), byte_size, settings: Settings::default() }
    }

    /// What there is at `turn.unix_seconds`.
    pub fn at(&self, turn: &EarthTurn) -> Vec<Object> {
        let mut objects = (self.make)(turn);
        objects.iter_mut().for_each(|object| self.settings.apply(object));
        objects
    }
}

impl fmt::Debug for Changing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Changing").finish_non_exhaustive()
    }
}

impl Entity {
    /// The properties and the track that its objects share count once.
    pub fn byte_size(&self) -> usize {
        let properties = self.objects.first().and_then(|object| object.common.properties.as_deref());
        let track = self.objects.iter().find_map(|object| match &spot_of(object)?.position {
            Some(Position::Moving(track)) => Some(track_size(track)),
            _ => None,
        });
        size_of::<Self>()
            + self.id.as_deref().map_or(0, str::len)
            + self.objects.iter().map(object_size).sum::<usize>()
            + properties.map_or(0, map_size)
            + track.unwrap_or(0)
            + self.changing.as_ref().map_or(0, |changing| changing.byte_size)
    }

    pub(crate) fn with(&self, settings: Settings) -> Self {
        let mut entity = self.clone();
        entity.objects.iter_mut().for_each(|object| settings.apply(object));
        entity.changing.iter_mut().for_each(|changing| changing.settings = settings);
        entity
    }
}

fn spot_of(object: &Object) -> Option<&Spot> {
    if let Kind::Shape(shape) = &object.kind { Some(&shape.spot) } else { Some(&object.content()?.spot) }
}

/// Without what it shares.
pub fn object_size(object: &Object) -> usize {
    size_of::<Object>()
        + match &object.kind {
            Kind::Shape(shape) => size_of::<Shape>() + form_size(&shape.form),
            _ => size_of::<Content>() + object.content().map_or(0, |content| content.url.len()),
        }
}

fn form_size(form: &Form) -> usize {
    const PIN_AND_FADES: usize = 128;
    match form {
        Form::Polygon(polygon, _) => size_of_val(&*polygon.positions) + rings_size(&polygon.holes),
        Form::Polyline(line) => size_of_val(&*line.positions),
        Form::Corridor(corridor, _) => size_of_val(&*corridor.positions),
        Form::Wall(wall) => wall.positions.len() * size_of::<(Place, [Metres; 2])>(),
        Form::PolylineVolume(volume) => size_of_val(&*volume.positions) + size_of_val(&*volume.shape),
        Form::Label(label, ..) => size_of::<Label>() + label.text.len(),
        Form::Billboard(..) => PIN_AND_FADES,
        _ => 0,
    }
}

pub fn rings_size(rings: &[Vec<Place>]) -> usize {
    rings.iter().map(|ring| size_of_val(ring) + size_of_val(&**ring)).sum()
}

pub fn track_size(track: &Track) -> usize {
    let numbers = |leg: &Leg| 4 * leg.samples.times.len() + 3 * leg.samples.rates.len();
    track.0.iter().map(|leg| size_of::<Leg>() + numbers(leg) * size_of::<f64>()).sum()
}

pub fn map_size(map: &Map<String, Value>) -> usize {
    // A map has a hash and an index for each entry, and room to grow.
    const PER_ENTRY: usize = 2 * size_of::<(String, Value, [usize; 2])>();
    size_of_val(map) + map.iter().map(|(name, value)| PER_ENTRY + name.len() + value_size(value)).sum::<usize>()
}

pub fn value_size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => size_of_val(&**items) + items.iter().map(value_size).sum::<usize>(),
        Value::Object(map) => map_size(map),
        _ => 0,
    }
}
