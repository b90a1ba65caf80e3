//! Keeps one shape within its vertices and its memory.

use std::cell::Cell;

use farglobe_memory::Claim;

use crate::{Figure, Outcome};

/// With its share of the triangulation and of the tables that join it up.
const NODE_BYTES: usize = 320;
/// With its f64 position and its indices, in lists that may have room to spare.
const VERTEX_BYTES: usize = 112;
/// Working room that is not worth claiming, so that a claim for many small shapes holds only their figures.
const PETTY_BYTES: usize = 1 << 20;
/// Not every node becomes a vertex: the flat map's border has over a thousand.
const SPARE_NODES: usize = 4096;

pub struct Budget<'a> {
    claim: &'a Claim,
    max_vertices: usize,
    nodes: Cell<usize>,
    vertices: Cell<usize>,
    needed: Cell<usize>,
    claimed: Cell<usize>,
}

impl<'a> Budget<'a> {
    pub fn new(max_vertices: usize, claim: &'a Claim) -> Self {
        let (nodes, vertices, needed, claimed) = Default::default();
        Self { claim, max_vertices: max_vertices.min(1 << 28), nodes, vertices, needed, claimed }
    }

    /// Before making points to work with.
    pub fn nodes(&self, count: usize) -> Outcome {
        self.count(&self.nodes, count, 4 * self.max_vertices + SPARE_NODES)?;
        self.bytes(count * NODE_BYTES)
    }

    /// Before making vertices, or points of lines.
    pub fn vertices(&self, count: usize) -> Outcome {
        self.count(&self.vertices, count, self.max_vertices)?;
        self.bytes(count * VERTEX_BYTES)
    }

    pub fn bytes(&self, bytes: usize) -> Outcome {
        self.needed.set(self.needed.get() + bytes);
        if self.needed.get() > self.claimed.get() + PETTY_BYTES { self.claim_up_to(self.needed.get()) } else { Ok(()) }
    }

    pub fn settle(&self, mut figure: Figure) -> Outcome<Figure> {
        figure.tighten();
        self.claim_up_to(figure.byte_size()).map(|()| figure)
    }

    fn count(&self, counter: &Cell<usize>, more: usize, most: usize) -> Outcome {
        counter.set(counter.get().saturating_add(more));
        if counter.get() > most { Err(format!("comes to more than {} vertices", self.max_vertices)) } else { Ok(()) }
    }

    fn claim_up_to(&self, bytes: usize) -> Outcome {
        self.claim.grow(bytes.saturating_sub(self.claimed.get())).map_err(|full| full.to_string())?;
        self.claimed.set(self.claimed.get().max(bytes));
        Ok(())
    }
}
