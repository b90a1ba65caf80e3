//! A figure in the making, with its points still in f64 and in world space.

use std::f64::consts::PI;

use farglobe_geo::{Body, OrientedBox, Projection};
use glam::{DMat3, DVec3, Vec2};

use crate::arc::{Node, level_axes, up_at};
use crate::figure::extremes;
use crate::{Budget, Figure, Outcome, Vertex, seam};

pub struct Draft<'a> {
    /// The globe or the geographic map.
    pub projection: Projection,
    /// Its triangles are small enough to follow a curve.
    pub is_divided: bool,
    pub is_outlined: bool,
    pub budget: &'a Budget<'a>,
    /// One for each vertex.
    pub positions: Vec<DVec3>,
    pub figure: Figure,
    /// Its bounds hold the curved ground, and not only the chords under it.
    pub is_drape: bool,
}

/// The middle of a triangle dips a third more than the middles of its edges.
pub fn sag_of(angle_squared: f64, radius: f64) -> f64 {
    radius * angle_squared / 6.0
}

impl<'a> Draft<'a> {
    pub fn new(projection: Projection, is_outlined: bool, budget: &'a Budget<'a>) -> Self {
        let (is_divided, positions, figure) = (!projection.is_flat(), Vec::new(), Figure::default());
        Self { projection, is_divided, is_outlined, budget, positions, figure, is_drape: false }
    }

    pub fn body(&self) -> Body {
        self.projection.body()
    }

    /// Makes room for vertices that are about to be added, and gives the index of the first.
    pub fn reserve(&mut self, vertices: usize, triangles: usize) -> Outcome<u32> {
        self.budget.vertices(vertices)?;
        self.positions.reserve(vertices);
        self.figure.vertices.reserve(vertices);
        self.figure.indices.reserve(3 * triangles);
        Ok(self.positions.len() as u32)
    }

    pub fn vertex(&mut self, position: DVec3, normal: DVec3, uv: Vec2) -> u32 {
        self.positions.push(position);
        self.figure.vertices.push(Vertex::new(position, normal, uv));
        self.positions.len() as u32 - 1
    }

    /// Left out if two of its corners are at one point, as at a pole or at the tip of a cone.
    pub fn triangle(&mut self, corners: [u32; 3]) {
        let [a, b, c] = corners.map(|corner| self.positions[corner as usize]);
        if a != b && b != c && c != a {
            self.figure.indices.extend(corners);
        }
    }

    pub fn quad(&mut self, [a, b, c, d]: [u32; 4]) {
        self.triangle([a, b, c]);
        self.triangle([a, c, d]);
    }

    pub fn outline(&mut self, nodes: impl ExactSizeIterator<Item = Node>) -> Outcome {
        seam::add_strand(&mut self.figure.outline, nodes, self.projection, self.budget)
    }

    /// Notes a chord that stands for a curve, by the square of the angle that it spans.
    pub fn bend(&mut self, angle_squared: f64, height: f64) {
        if self.projection.is_globe() {
            self.figure.sag = self.figure.sag.max(sag_of(angle_squared, self.body().equatorial_radius() + height));
        }
    }

    /// An ECEF direction at a node, in world space.
    pub fn direction(&self, node: &Node, ecef: DVec3) -> DVec3 {
        match self.projection {
            Projection::Flat(..) => node.place().ecef_from_local().transpose() * ecef,
            _ => ecef,
        }
    }

    fn points(&self) -> impl Iterator<Item = DVec3> {
        self.positions.iter().chain(&self.figure.lines.points).chain(&self.figure.outline.points).copied()
    }

    /// For a form in its own metres.
    pub fn finish_local(mut self) -> Figure {
        let (min, max) = extremes(self.points());
        self.figure.bounds = OrientedBox::from_corners(min, max);
        self.figure.sections = vec![self.figure.whole()];
        self.figure
    }

    pub fn finish(self) -> Figure {
        let Some(area) = self.figure.area.filter(|_| !self.figure.is_empty()) else { return Figure::default() };
        let (min, max) = extremes(self.points());
        let (axes, (min, max)) = match self.projection {
            Projection::Flat(..) => (DMat3::IDENTITY, (min, max)),
            _ => {
                let up = up_at(self.projection, min.midpoint(max));
                let [east, north] = level_axes(up);
                let axes = DMat3::from_cols(east, north, up);
                (axes, extremes(self.points().map(|point| axes.transpose() * point)))
            }
        };
        let body = self.body();
        let (center, mut figure) = (axes * min.midpoint(max), self.figure);
        figure.origin = center;
        let longitude = area.place(0.5, 0.5, 0.0).longitude;
        if self.projection.is_flat() {
            figure.origin.x = longitude * body.equatorial_radius();
        }
        figure.uv_rows.iter_mut().for_each(|row| row.w += row.truncate().dot(figure.origin));
        if self.projection.is_flat() && longitude > PI {
            figure.origin.x -= body.map_width();
        }
        let reach = (max - min) / 2.0 + if self.is_drape { figure.sag } else { 0.0 };
        figure.bounds = OrientedBox { center: center - figure.origin, half_axes: axes * DMat3::from_diagonal(reach) };
        for (vertex, &position) in figure.vertices.iter_mut().zip(&self.positions) {
            vertex.position = (position - figure.origin).as_vec3().into();
        }
        figure.lines.points.iter_mut().chain(&mut figure.outline.points).for_each(|point| *point -= figure.origin);
        figure.sections = vec![figure.whole()];
        figure
    }
}
