//! Signs, packed onto shelves of a few textures so that many are drawn at once.

use std::sync::Arc;

use farglobe_formats::Sampler;
use farglobe_signs::Sign;
use glam::{UVec2, Vec2};
use rustc_hash::FxHashMap;

use crate::drawables::Resources;
use crate::textures::{blank, write};

const PAGE_SIDE: u32 = 1024;
/// Between signs, so that none bleeds into the next.
const GAP: u32 = 1;
/// Beyond this, it is filled afresh with what the next frame needs.
const MOST_KEPT_BYTES: usize = 32 << 20;

pub(super) struct Page {
    view: wgpu::TextureView,
    pub(super) group: wgpu::BindGroup,
    size: UVec2,
    /// The height of each shelf, and where its free room begins.
    shelves: Vec<(u32, UVec2)>,
}

#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub(super) page: usize,
    /// Its top left and bottom right, as fractions of the page.
    pub(super) corners: [Vec2; 2],
}

#[derive(Default)]
pub(super) struct Atlas {
    pub(super) pages: Vec<Page>,
    /// By the sign's address, which holding it keeps from being used again.
    spots: FxHashMap<usize, (Spot, Arc<Sign>)>,
}

impl Page {
    fn take(&mut self, size: UVec2) -> Option<UVec2> {
        let (height, room) = ((size.y + GAP).next_multiple_of(4), self.size - GAP);
        let fits = |(own, free): &(u32, UVec2)| *own == height && free.x + size.x <= room.x;
        let shelf = self.shelves.iter().position(fits).or_else(|| {
            let free = UVec2::new(GAP, self.shelves.last().map_or(GAP, |(height, free)| free.y + height));
            (free + size).cmple(room).all().then(|| self.shelves.push((height, free)))?;
            Some(self.shelves.len() - 1)
        })?;
        let free = &mut self.shelves[shelf].1;
        Some(std::mem::replace(free, *free + UVec2::X * (size.x + GAP)))
    }
}

impl Atlas {
    pub(super) fn trim(&mut self) {
        if self.pages.iter().map(|page| 4 * page.size.element_product() as usize).sum::<usize>() > MOST_KEPT_BYTES {
            *self = Self::default();
        }
    }

    pub(super) fn spot(&mut self, resources: &Resources, sign: &Arc<Sign>) -> Spot {
        let address = Arc::as_ptr(sign).addr();
        if let Some((spot, _)) = self.spots.get(&address) {
            return *spot;
        }
        let size = UVec2::new(sign.bitmap.width, sign.bitmap.height);
        let found =
            self.pages.iter_mut().enumerate().rev().take(2).find_map(|(index, page)| Some((index, page.take(size)?)));
        let (index, corner) = found.unwrap_or_else(|| {
            let page_size = if size.max_element() > PAGE_SIDE / 2 && size.min_element() > PAGE_SIDE / 8 {
                size + 2 * GAP
            } else {
                (size + 2 * GAP).max(UVec2::splat(PAGE_SIDE))
            };
            let view = blank(resources.gpu, page_size.into(), 1, wgpu::TextureFormat::Rgba8Unorm)
                .create_view(&Default::default());
            let group = resources.bind_sampled(&view, Sampler { mipmaps: false, ..Sampler::CLAMPED_MIPMAPS });
            let mut page = Page { view, group, size: page_size, shelves: Vec::new() };
            let corner = page.take(size).expect("the page was made to fit");
            self.pages.push(page);
            (self.pages.len() - 1, corner)
        });
        let page = &self.pages[index];
        write(resources.gpu, page.view.texture(), 0, corner.into(), &sign.bitmap);
        let spot = Spot { page: index, corners: [corner, corner + size].map(|at| at.as_vec2() / page.size.as_vec2()) };
        self.spots.insert(address, (spot, sign.clone()));
        spot
    }
}
