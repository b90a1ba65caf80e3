//! One entity's linked properties, and the objects that they make.

use std::sync::Arc;

use farglobe_geo::{Body, EarthTurn};
use farglobe_protocol::Time;
use farglobe_protocol::object::*;
use glam::{DMat3, DQuat};
use serde_json::Map;

use super::graphics::{GRAPHICS, Graphic, Reads, hand_over};
use super::linking::Linker;
use super::packets::{CUSTOM, Draft, OWN};
use super::property::{Property, Source, rotation};
use super::view::{Group, View};
use crate::entity::{Changing, Entity, object_size, value_size};
use crate::meter::Meter;
use crate::time::{self, EVER, Interval};
use crate::{Result, shapes};

pub struct Subject {
    id: Option<Arc<str>>,
    availability: Option<Arc<[[Time; 2]]>>,
    /// The hull of its availability.
    life: Interval,
    /// When its animations begin.
    pub start: Time,
    pub position: Arc<Property>,
    orientation: Arc<Property>,
    custom: Group,
    graphics: Vec<(&'static Graphic, Group)>,
}

impl Subject {
    pub fn link(index: usize, draft: &Draft, span: Option<Interval>, linker: &mut Linker) -> Result<Self> {
        let mut link = |group: &str, member: &str| {
            let dot = if group == OWN { "" } else { "." };
            linker.property(index, group, member).map_err(|cause| format!("{group}{dot}{member}: {cause}"))
        };
        let (position, orientation) = (link(OWN, "position")?, link(OWN, "orientation")?);
        let mut group = |name: &str| -> Result<Group> {
            let members = draft.groups.get(name).into_iter().flat_map(|members| members.keys());
            members.map(|member| Ok((member.clone(), link(name, member)?))).collect()
        };
        let custom = group(CUSTOM)?;
        let present = GRAPHICS.iter().filter(|graphic| draft.groups.contains_key(graphic.0));
        let graphics = present.map(|graphic| Ok((graphic, group(graphic.0)?))).collect::<Result<_>>()?;
        let life = time::hull(draft.availability.iter().flatten().flatten().copied()).unwrap_or(EVER);
        let start =
            time::span([life[0]]).or(span).map_or_else(Time::default, |[unix_seconds, _]| Time { unix_seconds });
        let availability = draft.availability.clone().map(shapes::availability);
        Ok(Self { id: draft.id.clone(), availability, life, start, position, orientation, custom, graphics })
    }

    /// `None` if it has nothing to draw.
    pub fn entity(self: Arc<Self>, body: Body, meter: &Meter) -> Result<Option<Entity>> {
        if self.graphics.is_empty() {
            return Ok(None);
        }
        // What is steady does not depend on how the Earth is turned, and the rest is made here only to check it.
        let turn = EarthTurn { body, unix_seconds: self.life[0], ecef_from_stars: DMat3::IDENTITY };
        let trial = EarthTurn { unix_seconds: self.start.unix_seconds.clamp(self.life[0], self.life[1]), ..turn };
        let common = self.common(turn.unix_seconds, |bytes| meter.keep(bytes))?;
        let is_custom_steady = self.custom.values().all(|property| property.is_steady(self.life));
        let (mut objects, mut unsteady, mut changing_size) = (Vec::new(), Vec::new(), size_of::<Self>());
        for (index, (graphic, group)) in self.graphics.iter().enumerate() {
            let is_steady = is_custom_steady && self.is_steady(graphic.1, group);
            let object = self.object(index, &common, if is_steady { &turn } else { &trial })?;
            if is_steady {
                meter.keep(object.as_ref().map_or(0, object_size))?;
                self.add(index, object, &mut objects);
            } else {
                unsteady.push(index);
                changing_size += size_of::<(Object, Shape)>() + weight(group);
            }
        }
        changing_size += weight(&self.custom);
        meter.keep(2 * size_of::<Entity>() + if unsteady.is_empty() { 0 } else { changing_size })?;
        let id = self.id.clone();
        let changing = (!unsteady.is_empty()).then(|| {
            Changing::new(changing_size, move |turn| self.at(&unsteady, is_custom_steady.then_some(&common), turn))
        });
        Ok((changing.is_some() || !objects.is_empty()).then_some(Entity { id, objects, changing }))
    }

    /// A shape that is impossible at this time is left out.
    fn at(&self, indexes: &[usize], steady: Option<&Common>, turn: &EarthTurn) -> Vec<Object> {
        let (now, mut objects) = (Time { unix_seconds: turn.unix_seconds }, Vec::new());
        let common = steady.cloned().or_else(|| self.common(now.unix_seconds, |_| Ok(())).ok());
        if let Some(common) = common.filter(|common| common.is_available(now)) {
            for &index in indexes {
                self.add(index, self.object(index, &common, turn).ok().flatten(), &mut objects);
            }
        }
        objects
    }

    fn common(&self, time: f64, claim: impl Fn(usize) -> Result<()>) -> Result<Common> {
        let mut properties = Map::new();
        for (name, value) in self.custom.iter().filter_map(|(name, property)| Some((name, property.json(time)?))) {
            claim(2 * size_of_val(&value) + name.len() + value_size(&value))?;
            properties.insert(name.clone(), value);
        }
        let properties = (!properties.is_empty()).then(|| Arc::new(properties));
        Ok(Common { properties, availability: self.availability.clone(), ..Common::default() })
    }

    fn is_steady(&self, reads: Reads, group: &Group) -> bool {
        let faces_forward = matches!(&self.orientation.pieces[..],
            [(interval, Source::Velocity(of))] if time::covers(*interval, self.life) && Arc::ptr_eq(of, &self.position));
        group.values().all(|property| property.is_steady(self.life))
            && (reads != Reads::Place || self.position.is_steady(self.life))
            && (reads != Reads::Orientation || faces_forward || self.orientation.is_steady(self.life))
    }

    fn object(&self, index: usize, common: &Common, turn: &EarthTurn) -> Result<Option<Object>> {
        let (Graphic(name, _, make), group) = &self.graphics[index];
        let view = View { subject: self, group, turn };
        let Some(kind) = (view.flag("show") != Some(false)).then(|| make(view)).flatten() else { return Ok(None) };
        if let Kind::Shape(shape) = &kind {
            shape.check().map_err(|(member, cause)| format!("{name}: {member} {cause}"))?;
        }
        let distance_display_condition = view.pair("distanceDisplayCondition");
        Ok(Some(Object { common: Common { distance_display_condition, ..common.clone() }, kind }))
    }

    fn add(&self, index: usize, object: Option<Object>, objects: &mut Vec<Object>) {
        match object {
            Some(path) if self.graphics[index].0.0 == "path" => hand_over(path, objects),
            other => objects.extend(other),
        }
    }

    pub fn turn(&self, turn: &EarthTurn) -> Turn {
        let fixed = |rotation: DQuat| Orientation::Fixed(rotation.into());
        let orientation = match self.orientation.at(turn.unix_seconds) {
            Some(Source::Numbers(samples, 4)) => rotation(samples, turn.unix_seconds).map(fixed),
            Some(Source::Velocity(of)) if Arc::ptr_eq(of, &self.position) => {
                matches!(of.position, Some(Position::Moving(_))).then_some(Orientation::Velocity)
            }
            Some(Source::Velocity(of)) => facing(of, turn).map(fixed),
            _ => None,
        };
        Turn { orientation, ..Turn::default() }
    }
}

/// References let a small file make large objects, at times other than the one that is tried.
fn weight(group: &Group) -> usize {
    group.values().map(|property| size_of::<(Property, Source)>() + property.weight).sum()
}

/// With x the way that `position` moves, and z as near to up as that allows.
fn facing(position: &Property, turn: &EarthTurn) -> Option<DQuat> {
    let Some(Position::Moving(track)) = &position.position else { return None };
    let forward = track.heading(turn.unix_seconds, turn)?;
    let left = position.place(turn)?.on_earth().up().cross(forward).try_normalize()?;
    Some(DQuat::from_mat3(&DMat3::from_cols(forward, left, forward.cross(left))))
}
