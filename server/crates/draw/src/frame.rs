//! A whole picture: the view of each camera, and what lies over them all.

use crate::DrawList;

pub struct Frame {
    pub size: [u32; 2],
    /// Where no pane is. sRGB with straight alpha.
    pub background: [u8; 4],
    /// The last is on top.
    pub panes: Vec<Pane>,
    /// It has only sprites.
    pub overlays: Option<DrawList>,
}

pub struct Pane {
    pub corner: [u32; 2],
    pub list: DrawList,
}

/// A rectangle of a pane, within one of its blocks.
#[derive(Debug, Clone, Copy)]
pub struct Patch {
    pub pane: usize,
    pub corner: [u32; 2],
    pub size: [u32; 2],
}

impl Patch {
    /// Ids are drawn in fixed squares of this side. Were the view cropped to fit what is asked, rounding would let two
    /// questions about one pixel get two answers.
    pub const BLOCK: u32 = 512;
}

impl Frame {
    pub fn lists(&self) -> impl Iterator<Item = &DrawList> {
        self.panes.iter().map(|pane| &pane.list).chain(&self.overlays)
    }

    pub fn is_one_pane(&self) -> bool {
        matches!(&self.panes[..], [only] if only.list.view.size == self.size)
    }

    /// The pane that shows at a pixel, and the pixel within it.
    pub fn locate(&self, pixel: [u32; 2]) -> Option<(usize, [u32; 2])> {
        self.panes.iter().enumerate().rev().find_map(|(index, Pane { corner, list })| {
            let own = [0, 1].map(|axis| pixel[axis].wrapping_sub(corner[axis]));
            (own[0] < list.view.size[0] && own[1] < list.view.size[1]).then_some((index, own))
        })
    }
}
