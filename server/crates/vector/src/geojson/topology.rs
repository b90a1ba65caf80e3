//! TopoJSON's shared arcs.

use farglobe_protocol::Place;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Node;
use super::geometry::{Position, room_for};
use crate::meter::Meter;
use crate::{Result, json, places};

#[derive(Deserialize)]
struct Transform {
    scale: [f64; 2],
    translate: [f64; 2],
}

pub struct Topology {
    transform: Option<Transform>,
    arcs: Vec<Vec<[f64; 3]>>,
}

impl Topology {
    pub(super) fn read(node: &Node, meter: &Meter) -> Result<Self> {
        let transform = node.transform.map(|transform| json::read(transform, "transform")).transpose()?;
        let mut topology = Self { transform, arcs: Vec::new() };
        let Some(arcs) = node.arcs else { return Ok(topology) };
        json::each(arcs, "arcs", |arc| {
            meter.hold(room_for(arc))?;
            let positions: Vec<Position> = json::read(arc, "arcs")?;
            let mut sum = [0.0; 2];
            let decode = |[x, y, z]: [f64; 3]| {
                // Only quantized arcs are written as differences.
                sum = if topology.transform.is_some() { [sum[0] + x, sum[1] + y] } else { [x, y] };
                topology.scaled([sum[0], sum[1], z])
            };
            let arc = positions.iter().filter_map(|position| position.0).map(decode).collect();
            topology.arcs.push(arc);
            Ok(())
        })?;
        Ok(topology)
    }

    pub fn scaled(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        let Some(Transform { scale, translate }) = &self.transform else { return [x, y, z] };
        [x * scale[0] + translate[0], y * scale[1] + translate[1], z]
    }

    /// Joins the arcs with these indexes, repeating the points where they meet.
    pub fn path(&self, indexes: &RawValue, meter: &Meter) -> Result<Vec<Place>> {
        let mut path = Vec::new();
        json::each(indexes, "arcs", |index| {
            let index: i32 = json::read(index, "arcs")?;
            let arc = self.arcs.get(index.max(!index) as usize);
            let arc = arc.ok_or_else(|| format!("arc {index} is not among the {} arcs", self.arcs.len()))?;
            meter.keep(arc.len() * size_of::<Place>())?;
            let start = path.len();
            arc.iter().try_for_each(|&position| places::place(position).map(|place| path.push(place)))?;
            if index < 0 {
                path[start..].reverse();
            }
            Ok(())
        })?;
        Ok(path)
    }
}
