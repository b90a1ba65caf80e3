//! Gives a sheet its place in the world: as a surface, as a solid between two heights, or as a drape.

use std::f64::consts::SQRT_2;

use farglobe_protocol::object::Extent;
use glam::{DVec3, Vec2};

use super::sheet::Sheet;
use super::texture::{self, Mapping};
use crate::arc::{GRANULARITY, Node, up_at};
use crate::figure::{edges, smooth_normals};
use crate::{Draft, Outcome, planar, survey};

/// A drape's caps are never seen, so they need only stay near the ground.
const LONGEST_DRAPED_EDGE: f64 = 3.0 * GRANULARITY;

#[derive(Clone, Copy)]
pub struct Body {
    pub is_drape: bool,
    /// `None` where each node has its own.
    pub height: Option<f64>,
    pub extruded_height: Option<f64>,
    pub mapping: Mapping,
    pub st_rotation: f64,
    pub has_round_sides: bool,
}

/// A sheet's nodes in world space.
struct Ground {
    points: Vec<DVec3>,
    ups: Vec<DVec3>,
    uvs: Vec<Vec2>,
}

impl Body {
    pub fn new(extent: &Extent, mapping: Mapping, is_drape: bool) -> Self {
        let height = extent.height.filter(|_| !is_drape).map_or(0.0, |height| height.0);
        Self {
            is_drape,
            height: Some(height),
            extruded_height: extent.extruded_height.map(|other| other.0).filter(|&other| !is_drape && other != height),
            mapping,
            st_rotation: extent.st_rotation.map_or(0.0, |degrees| degrees.0.to_radians()),
            has_round_sides: false,
        }
    }

    pub fn sheet(&self, draft: &Draft) -> Sheet {
        // The diagonal of a cell of the granularity.
        let longest = if self.is_drape { LONGEST_DRAPED_EDGE } else { SQRT_2 * GRANULARITY + 1e-6 };
        Sheet {
            longest: draft.is_divided.then_some(longest),
            keeps_all: self.height.is_none() || self.mapping == Mapping::Carried,
            ..Sheet::default()
        }
    }

    /// Bottom and top.
    pub fn heights(&self, node: &Node) -> [f64; 2] {
        let height = self.height.unwrap_or(node.height);
        let other = self.extruded_height.unwrap_or(height);
        [height.min(other), height.max(other)]
    }

    /// Outlines a ring, with an upright at each corner if it is extruded.
    pub fn outline(&self, draft: &mut Draft, ring: &[Node]) -> Outcome {
        if !draft.is_outlined {
            return Ok(());
        }
        let level = |level: usize| ring.iter().map(move |node| node.at_height(self.heights(node)[level]));
        draft.outline(level(1))?;
        if self.extruded_height.is_some() {
            draft.outline(level(0))?;
            for node in ring[1..].iter().filter(|node| node.is_corner) {
                draft.outline(self.heights(node).map(|height| node.at_height(height)).into_iter())?;
            }
        }
        Ok(())
    }

    pub fn build(&self, draft: &mut Draft, mut sheet: Sheet) -> Outcome {
        if sheet.triangles.is_empty() {
            return Ok(());
        }
        let (projection, area) = (draft.projection, survey::area(sheet.nodes.iter().copied()));
        draft.figure.area = Some(area);
        draft.is_drape = self.is_drape;
        draft.figure.is_closed = self.is_drape || self.extruded_height.is_some();
        if self.is_drape {
            let same = sheet.weld(projection);
            sheet.triangles.as_flattened_mut().iter_mut().for_each(|i| *i = same[*i as usize]);
            sheet.triangles.retain(|&triangle| edges(triangle).iter().all(|(a, b)| a != b));
        }
        sheet.prune();
        let same = self.extruded_height.map(|_| sheet.weld(projection));
        let points: Vec<DVec3> = sheet.nodes.iter().map(|node| node.at_height(0.0).project(projection)).collect();
        let ups: Vec<DVec3> = points.iter().map(|&point| up_at(projection, point)).collect();
        let texture::Laid { uvs, rows, graticule } =
            texture::lay(self.mapping, self.st_rotation, projection, &area, &sheet.nodes, &points);
        let spans = sheet.triangles.iter().copied().flat_map(edges);
        let widest = spans.map(|(a, b)| ups[a as usize].distance_squared(ups[b as usize])).fold(0.0, f64::max);
        draft.bend(widest, sheet.nodes.iter().map(|node| self.heights(node)[1]).fold(0.0, f64::max));
        let ground = Ground { points, ups, uvs };

        if self.is_drape {
            (draft.figure.uv_rows, draft.figure.graticule) = (rows, graticule);
            return drape(draft, &sheet, &ground);
        }
        self.cap(draft, &sheet, &ground, true)?;
        if let Some(same) = same {
            self.cap(draft, &sheet, &ground, false)?;
            self.walls(draft, &sheet, &ground, &same)?;
        }
        Ok(())
    }

    fn point(&self, sheet: &Sheet, ground: &Ground, i: usize, is_top: bool) -> DVec3 {
        ground.points[i] + ground.ups[i] * self.heights(&sheet.nodes[i])[usize::from(is_top)]
    }

    fn cap(&self, draft: &mut Draft, sheet: &Sheet, ground: &Ground, is_top: bool) -> Outcome {
        let (count, point) = (sheet.nodes.len(), |i: usize| self.point(sheet, ground, i, is_top));
        let first = draft.reserve(count, sheet.triangles.len())?;
        let slopes = self.height.is_none().then(|| smooth_normals(count, &sheet.triangles, point));
        for (i, &normal) in slopes.as_ref().unwrap_or(&ground.ups).iter().enumerate() {
            draft.vertex(point(i), if is_top { normal } else { -normal }, ground.uvs[i]);
        }
        for &[a, b, c] in &sheet.triangles {
            draft.triangle(if is_top { [a, b, c] } else { [a, c, b] }.map(|i| first + i));
        }
        Ok(())
    }

    fn walls(&self, draft: &mut Draft, sheet: &Sheet, ground: &Ground, same: &[u32]) -> Outcome {
        let rim = planar::boundary(sheet.triangles.iter().map(|triangle| triangle.map(|i| same[i as usize])));
        let rim = rim.iter().map(|&(a, b)| (a as usize, b as usize));
        let outward =
            |a: usize, b: usize| (ground.points[b] - ground.points[a]).cross(ground.ups[a]).normalize_or_zero();
        let mut rounded = vec![DVec3::ZERO; if self.has_round_sides { same.len() } else { 0 }];
        for (a, b) in rim.clone().filter(|_| self.has_round_sides) {
            rounded[a] += outward(a, b);
            rounded[b] += outward(a, b);
        }
        draft.reserve(4 * rim.len(), 2 * rim.len())?;
        for (a, b) in rim {
            let flat = outward(a, b);
            let corners = [(a, false), (b, false), (b, true), (a, true)].map(|(i, is_top)| {
                draft.vertex(self.point(sheet, ground, i, is_top), *rounded.get(i).unwrap_or(&flat), ground.uvs[i])
            });
            draft.quad(corners);
        }
        Ok(())
    }
}

/// Its walls share the vertices of its caps, and close whatever edge those have.
fn drape(draft: &mut Draft, sheet: &Sheet, ground: &Ground) -> Outcome {
    let (count, rim) = (sheet.nodes.len(), planar::boundary(sheet.triangles.iter().copied()));
    draft.reserve(2 * count, 2 * (sheet.triangles.len() + rim.len()))?;
    for lift in [i8::MAX, -i8::MAX] {
        for i in 0..count {
            let vertex = draft.vertex(ground.points[i], ground.ups[i], ground.uvs[i]);
            draft.figure.vertices[vertex as usize].normal[3] = lift;
        }
    }
    let under = |i: u32| i + count as u32;
    draft.figure.indices.extend(sheet.triangles.iter().flat_map(|&[a, b, c]| [a, b, c, under(a), under(c), under(b)]));
    draft.figure.indices.extend(rim.into_iter().flat_map(|(a, b)| [under(a), under(b), b, under(a), b, a]));
    Ok(())
}
