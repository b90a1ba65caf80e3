//! The layouts of bind groups.

use farglobe_formats::Role;
use wgpu::{BindingType, ShaderStages};

/// What a group binds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Bindings {
    /// The frame, its numbers, and its shadow maps.
    Frame,
    /// A texture and its sampler.
    Picture,
    /// A tile of the globe's skin and sampler, then its skin by night and its water mask.
    Skins,
    ColorAndDepth,
    Depth {
        is_sampled: bool,
    },
    /// For `shaders/common/depth.wgsl`.
    Earlier,
    /// A picture or ids, a sampler, and another picture.
    Effect {
        reads_ids: bool,
    },
    TwoColors,
    /// A material's numbers, perhaps its model's morph targets, and a picture for each bit of `roles`.
    Material {
        roles: u16,
        has_morphs: bool,
    },
    /// Perhaps a paint, and a picture.
    Overlay {
        has_paint: bool,
    },
    /// The settings of some voxels, and their 3D texture.
    Volume,
    /// One buffer.
    Storage,
    /// A batch of points, their vertices and the heap.
    Scatter,
}

impl Bindings {
    pub(super) fn visibility(self, ty: BindingType) -> ShaderStages {
        match (self, ty) {
            (Self::Scatter, _) => ShaderStages::COMPUTE,
            (_, BindingType::Buffer { .. }) => ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE,
            (Self::Frame, _) => ShaderStages::FRAGMENT | ShaderStages::COMPUTE,
            (Self::Picture | Self::Skins, _) => ShaderStages::VERTEX_FRAGMENT,
            _ => ShaderStages::FRAGMENT,
        }
    }

    pub(super) fn entries(self) -> Vec<(u32, BindingType)> {
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let (uniform, storage) =
            (buffer(wgpu::BufferBindingType::Uniform), buffer(wgpu::BufferBindingType::Storage { read_only: true }));
        let texture = |sample_type| BindingType::Texture {
            sample_type,
            view_dimension: if self == Self::Volume {
                wgpu::TextureViewDimension::D3
            } else {
                wgpu::TextureViewDimension::D2
            },
            multisampled: self == Self::Depth { is_sampled: true },
        };
        let color = texture(wgpu::TextureSampleType::Float { filterable: true });
        let picture =
            |first: u32| [(first, color), (first + 1, BindingType::Sampler(wgpu::SamplerBindingType::Filtering))];
        match self {
            Self::Frame => {
                let (sample_type, view_dimension) =
                    (wgpu::TextureSampleType::Depth, wgpu::TextureViewDimension::D2Array);
                let maps = BindingType::Texture { sample_type, view_dimension, multisampled: false };
                vec![
                    (0, uniform),
                    (1, storage),
                    (2, maps),
                    (3, BindingType::Sampler(wgpu::SamplerBindingType::NonFiltering)),
                ]
            }
            Self::Earlier => [0, 1].map(|binding| (binding, texture(wgpu::TextureSampleType::Depth))).into(),
            Self::Effect { reads_ids } => {
                vec![
                    (0, if reads_ids { texture(wgpu::TextureSampleType::Uint) } else { color }),
                    picture(0)[1],
                    (2, color),
                ]
            }
            Self::Picture => picture(0).into(),
            Self::Skins => picture(0).into_iter().chain([(2, color), (3, color)]).collect(),
            Self::ColorAndDepth => vec![(0, color), (1, texture(wgpu::TextureSampleType::Depth))],
            Self::Depth { .. } => vec![(0, texture(wgpu::TextureSampleType::Depth))],
            Self::TwoColors => vec![(0, color), (1, color)],
            Self::Material { roles, has_morphs } => {
                let pictures = (0..Role::COUNT as u32)
                    .filter(|role| roles >> role & 1 == 1)
                    .flat_map(|role| picture(2 + 2 * role));
                [(0, uniform)].into_iter().chain(has_morphs.then_some((1, storage))).chain(pictures).collect()
            }
            Self::Overlay { has_paint } => has_paint.then_some((0, storage)).into_iter().chain(picture(1)).collect(),
            Self::Volume => vec![(0, uniform), (1, color)],
            Self::Storage => vec![(0, storage)],
            Self::Scatter => {
                vec![(0, uniform), (1, storage), (2, buffer(wgpu::BufferBindingType::Storage { read_only: false }))]
            }
        }
    }
}
