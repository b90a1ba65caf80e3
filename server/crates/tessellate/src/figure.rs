//! What a shape becomes.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use farglobe_geo::{OrientedBox, Place, Rectangle};
use glam::{DVec3, DVec4, Vec2};

pub(crate) const WHITE: [u8; 4] = [u8::MAX; 4];

#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
pub struct Vertex {
    /// From the figure's origin.
    pub position: [f32; 3],
    /// v runs up.
    pub uv: [f32; 2],
    /// A unit vector times 127. The last is 127 on top of a drape, -127 beneath it, and otherwise 0.
    pub normal: [i8; 4],
    pub color: [u8; 4],
}

impl Vertex {
    pub(crate) fn new(position: DVec3, normal: DVec3, uv: Vec2) -> Self {
        Self { position: position.as_vec3().into(), uv: uv.into(), normal: pack(normal), color: WHITE }
    }
}

pub(crate) fn pack(normal: DVec3) -> [i8; 4] {
    (normal.normalize_or(DVec3::Z) * 127.0).extend(0.0).to_array().map(|part| (part + 0.5f64.copysign(part)) as i8)
}

#[derive(Debug, Clone, Default)]
pub struct Strands {
    /// From the figure's origin.
    pub points: Vec<DVec3>,
    /// One for each point, or empty.
    pub colors: Vec<[u8; 4]>,
    /// Where each strand ends in `points`. A ring repeats its first point.
    pub ends: Vec<u32>,
}

impl Strands {
    /// Leaves out repeated points, and strands of no length.
    pub(crate) fn add(&mut self, points: impl IntoIterator<Item = DVec3>) {
        let start = self.points.len();
        for point in points {
            if self.points[start..].last() != Some(&point) {
                self.points.push(point);
            }
        }
        if self.points.len() - start < 2 {
            self.points.truncate(start);
        } else {
            self.ends.push(self.points.len() as u32);
        }
    }

    fn byte_size(&self) -> usize {
        held(&self.points) + held(&self.colors) + held(&self.ends)
    }
}

/// What one material covers.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Section {
    /// Triangles, counter-clockwise from outside.
    pub indices: Range<u32>,
    /// Of `lines.ends`.
    pub strands: Range<u32>,
    pub dots: Range<u32>,
    /// Among a mesh's groups.
    pub group: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct Figure {
    /// In world space, or zero for the local forms.
    pub origin: DVec3,
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    /// A polyline, or a mesh of lines.
    pub lines: Strands,
    pub outline: Strands,
    /// A mesh of points.
    pub dots: Vec<(DVec3, [u8; 4])>,
    /// One, unless a mesh has groups. An empty figure has none.
    pub sections: Vec<Section>,
    /// From `origin`. For a drape, of its ground at height 0.
    pub bounds: OrientedBox,
    pub is_closed: bool,
    /// How far its triangles or chords dip below the curved surface that they stand for.
    pub sag: f64,
    /// A few places spread over it, for finding the ground.
    pub footprint: Vec<Place>,
    pub area: Option<Rectangle>,
    /// For a draped area, uv is each row times (point - origin, 1). On the flat map, the x of that difference is to
    /// be taken the short way round, since an area across 180° lies at both edges.
    pub uv_rows: [DVec4; 2],
    /// For a drape whose material follows meridians and parallels, which those rows only come near.
    pub graticule: Option<Box<Graticule>>,
}

#[derive(Debug, Clone)]
pub struct Graticule {
    pub middle: Place,
    /// uv is each row times (longitude, latitude, 1), in radians from `middle`.
    pub rows: [DVec3; 2],
}

impl Default for Figure {
    fn default() -> Self {
        let (origin, vertices, indices, lines, outline, dots) = Default::default();
        let (sections, is_closed, sag, footprint, area, uv_rows, graticule) = Default::default();
        let bounds = OrientedBox::from_corners(DVec3::ZERO, DVec3::ZERO);
        Self {
            origin,
            vertices,
            indices,
            lines,
            outline,
            dots,
            sections,
            bounds,
            is_closed,
            sag,
            footprint,
            area,
            uv_rows,
            graticule,
        }
    }
}

impl Figure {
    pub fn byte_size(&self) -> usize {
        let drawn = held(&self.vertices) + held(&self.indices) + held(&self.dots);
        let strands = self.lines.byte_size() + self.outline.byte_size();
        size_of::<Self>() + drawn + strands + held(&self.sections) + held(&self.footprint)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.indices.is_empty() && self.lines.ends.is_empty() && self.outline.ends.is_empty() && self.dots.is_empty()
    }

    pub(crate) fn whole(&self) -> Section {
        let [indices, strands, dots] =
            [self.indices.len(), self.lines.ends.len(), self.dots.len()].map(|n| 0..n as u32);
        Section { indices, strands, dots, group: None }
    }

    pub(crate) fn tighten(&mut self) {
        self.vertices.shrink_to_fit();
        self.indices.shrink_to_fit();
        for strands in [&mut self.lines, &mut self.outline] {
            strands.points.shrink_to_fit();
            strands.colors.shrink_to_fit();
            strands.ends.shrink_to_fit();
        }
    }
}

fn held<T>(list: &Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}

/// The least and the greatest of each coordinate.
pub(crate) fn extremes(points: impl IntoIterator<Item = DVec3>) -> (DVec3, DVec3) {
    points.into_iter().fold((DVec3::MAX, DVec3::MIN), |(min, max), point| (min.min(point), max.max(point)))
}

pub(crate) fn edges([a, b, c]: [u32; 3]) -> [(u32, u32); 3] {
    [(a, b), (b, c), (c, a)]
}

/// For each point, the sum of its triangles' normals, weighted by their areas.
pub(crate) fn smooth_normals(count: usize, triangles: &[[u32; 3]], point: impl Fn(usize) -> DVec3) -> Vec<DVec3> {
    let mut normals = vec![DVec3::ZERO; count];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| point(corner as usize));
        let normal = (b - a).cross(c - a);
        triangle.iter().for_each(|&corner| normals[corner as usize] += normal);
    }
    normals
}
