//! Triangles that are made for one frame, and share its two buffers.

use bytemuck::{Pod, Zeroable};
use farglobe_draw::{Role, ShapeDraw, product};
use farglobe_tessellate::Section;
use glam::{DMat3, DMat4, DVec3, DVec4, Mat3A, Vec3, Vec3A};
use wgpu::VertexFormat;

use crate::drawables::{Geometry, Resources};
use crate::plan::{Call, Plan};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Vertex {
    pub(super) position: Vec3,
    pub(super) uv: Vec3,
    pub(super) normal: [u8; 4],
    pub(super) color: [u8; 4],
    pub(super) id: u32,
}

impl Vertex {
    pub(super) fn attributes(normal: VertexFormat) -> Vec<(u32, VertexFormat)> {
        use VertexFormat::{Float32x3, Uint32, Unorm8x4};
        (0..).zip([Float32x3, Float32x3, normal, Unorm8x4, Uint32]).collect()
    }

    pub(super) fn of(own: &farglobe_tessellate::Vertex) -> Self {
        let (position, uv) = (own.position.into(), Vec3::new(own.uv[0], own.uv[1], 0.0));
        Self { position, uv, normal: bytemuck::cast(own.normal), color: own.color, id: u32::MAX }
    }
}

/// Indices that each of some calls draws.
pub(super) struct Batch {
    pub(super) calls: Vec<Call>,
    /// `b` of its placement.
    pub(super) settings: DVec4,
    pub(super) indices: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Stream {
    /// Offsets from the eye.
    pub(super) vertices: Vec<Vertex>,
    pub(super) batches: Vec<Batch>,
}

impl Stream {
    pub(super) fn begin(&mut self, calls: Vec<Call>, settings: DVec4) -> usize {
        self.batches.push(Batch { calls, settings, indices: Vec::new() });
        self.batches.len() - 1
    }

    pub(super) fn figure(&mut self, batch: usize, draw: &ShapeDraw, section: &Section, eye: DVec3, id: u32) {
        let (axes, first) = (draw.world_from_figure.matrix3, self.vertices.len() as u32);
        let (linear, shift) = (Mat3A::from(axes.as_mat3()), (draw.world_from_figure.translation - eye).as_vec3a());
        let is_drape = matches!(draw.finish.role, Role::Classifying { is_drape: true, .. });
        let turn = (!is_drape && !axes.abs_diff_eq(DMat3::IDENTITY, 1e-3)).then(|| linear.inverse().transpose());
        self.vertices.extend(draw.figure.vertices.iter().map(|own| {
            let mut vertex = Vertex { color: product(own.color, draw.color), id, ..Vertex::of(own) };
            vertex.position = (linear * Vec3A::from(own.position) + shift).into();
            vertex.uv.z = draw.heights[usize::from(own.normal[3] > 0)];
            if let Some(turn) = &turn {
                let normal = (*turn * Vec3A::from([0, 1, 2].map(|i| f32::from(own.normal[i])))).normalize_or(Vec3A::Z);
                vertex.normal = (normal * 127.0).extend(0.0).to_array().map(|part| part as i8 as u8);
            }
            vertex
        }));
        let own = &draw.figure.indices[section.indices.start as usize..section.indices.end as usize];
        let indices = &mut self.batches[batch].indices;
        match axes.determinant() < 0.0 {
            true => indices.extend(own.iter().rev().map(|index| index + first)),
            false => indices.extend(own.iter().map(|index| index + first)),
        }
    }

    /// Joins two corners, from `from` on among the vertices, to the two from `to` on.
    pub(super) fn quad(&mut self, batch: usize, from: u32, to: u32) {
        self.batches[batch].indices.extend([from, from + 1, to, to, from + 1, to + 1]);
    }

    pub(super) fn finish(self, resources: &Resources, plan: &mut Plan) {
        let indices = self.batches.iter().map(|batch| &batch.indices[..]).collect::<Vec<_>>().concat();
        if indices.is_empty() {
            return;
        }
        let (Geometry(vertices, indices), mut end) = (Geometry::new(resources.gpu, &self.vertices, &indices), 0);
        for batch in self.batches.into_iter().filter(|batch| !batch.indices.is_empty()) {
            let range = end..end + batch.indices.len() as u32;
            end = range.end;
            for call in batch.calls {
                let call = Call {
                    vertices: Some((vertices.clone(), 0)),
                    indices: Some(indices.clone()),
                    range: range.clone(),
                    ..call
                };
                plan.push(call, DMat4::from_translation(plan.view.eye), [DVec4::ONE, batch.settings, DVec4::ZERO]);
            }
        }
    }
}
