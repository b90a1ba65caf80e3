//! `gx:Track` and `gx:MultiTrack`.

use std::sync::Arc;

use farglobe_formats::xml::Element;
use farglobe_geo::{Body, EarthTurn, Leg, Samples, Track};
use farglobe_protocol::object::*;
use farglobe_protocol::{Color, Within};

use super::geometry::{Drawing, altitude_mode, is_extruded, tuple};
use crate::entity::{Changing, object_size, track_size};
use crate::places::{at_height, from_ecef};
use crate::shapes::{self, within};
use crate::{Result, time};

type Fix = (f64, [f64; 3]);

/// The line from a moving thing down to the ground.
pub struct Tether {
    track: Arc<Track>,
    line: Object,
}

impl Tether {
    fn at(&self, turn: &EarthTurn) -> Option<Object> {
        let top = from_ecef(turn.body, self.track.at(turn.unix_seconds, turn)?.into()).ok()?;
        let mut object = self.line.clone();
        let Kind::Shape(shape) = &mut object.kind else { return None };
        let Form::Polyline(line) = &mut shape.form else { return None };
        line.positions = vec![top, at_height(top, 0.0)];
        Some(object)
    }
}

pub fn changing(tethers: Vec<Tether>) -> Option<Changing> {
    let bytes = tethers.iter().map(|tether| object_size(&tether.line)).reduce(|a, b| a + b)?;
    Some(Changing::new(bytes, move |turn| tethers.iter().filter_map(|tether| tether.at(turn)).collect()))
}

impl Drawing<'_> {
    pub fn track(&mut self, element: &Element, mode: HeightReference) -> Result<()> {
        let tracks = if *element.name == *"Track" { vec![element] } else { element.all("Track").collect() };
        let mode = tracks.iter().find_map(|track| altitude_mode(track)).unwrap_or(mode);
        if tracks.iter().all(|track| track.all("when").all(|when| when.text().is_empty())) {
            return tracks.iter().try_for_each(|track| self.untimed(track, mode));
        }
        let mut runs = tracks.iter().map(|track| fixes(track)).collect::<Result<Vec<_>>>()?;
        if element.flag_of("interpolate") == Some(true) {
            runs = vec![runs.concat()];
        }
        let track = Arc::new(Track(runs.into_iter().filter_map(leg).collect()));
        if track.0.is_empty() {
            return Ok(());
        }
        self.meter.keep(track_size(&track))?;
        let trail = Trail {
            lead_time: Some(Within(0.0)),
            width: Some(within(self.style.line_width.unwrap_or(1.0))),
            color: self.style.line_color.or(Some(Color::WHITE)),
            ..Trail::default()
        };
        let placemarks = self.common.availability.replace(shapes::availability(track.0.iter().map(|leg| leg.interval)));
        self.markers(Spot { trail: Some(Box::new(trail)), ..shapes::spot(Position::Moving(track.clone()), mode) })?;
        if tracks.iter().any(|track| is_extruded(track, mode)) {
            let line = shapes::object(self.stroke(Vec::new(), ArcType::Straight, mode), &self.common);
            self.meter.keep(object_size(&line))?;
            self.tethers.push(Tether { track, line });
        }
        self.common.availability = placemarks;
        Ok(())
    }

    fn untimed(&mut self, track: &Element, mode: HeightReference) -> Result<()> {
        let positions =
            track.all("coord").filter(|coord| !coord.text().is_empty()).map(place_of).collect::<Result<_>>()?;
        crate::places::line(positions)
            .map_or(Ok(()), |positions| self.add(self.stroke(positions, ArcType::Geodesic, mode)))
    }
}

fn place_of(coord: &Element) -> Result<farglobe_protocol::Place> {
    tuple(coord.text().split([' ', ',', '\t', '\r', '\n']).filter(|number| !number.is_empty()))
}

/// An empty `coord` is a time at which there was no fix.
fn fixes(track: &Element) -> Result<Vec<Fix>> {
    let [times, places] = ["when", "coord"].map(|name| track.all(name).count());
    if places > times {
        return Err(format!("its track has {places} coordinates, but only {times} times"));
    }
    let read = |(when, coord): (&Element, &Element)| {
        Ok((time::instant(when.text())?, place_of(coord)?.on_earth().to_ecef().into()))
    };
    track.all("when").zip(track.all("coord")).filter(|(_, coord)| !coord.text().is_empty()).map(read).collect()
}

fn leg(mut fixes: Vec<Fix>) -> Option<Leg> {
    fixes.sort_by(|a, b| a.0.total_cmp(&b.0));
    fixes.dedup_by_key(|fix| fix.0);
    let interval = [fixes.first()?.0, fixes.last()?.0];
    let (times, values) = fixes.into_iter().unzip();
    Some(Leg {
        interval,
        samples: Samples { times, values, degree: 1, ..Samples::default() },
        is_inertial: false,
        placed_on: Some(Body::Earth),
        keeps_height: true,
    })
}
