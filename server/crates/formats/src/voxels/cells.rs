//! The values of one block of cells, kept in the order that its file has.

use serde_json::{Map, Value};

use crate::elements::{Component, Elements};
use crate::metadata::{Property, Table};
use crate::{Cell, Result, ensure, invalid};

/// Every GPU takes a 3D texture this long.
const MAX_SIDE: usize = 2048;
const MAX_CELLS: usize = 50_000_000;
/// The name of a plain grid's one property.
const GRID_PROPERTY: &str = "value";

/// Where each cell's values are in a table.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Order {
    pub(crate) size: [u32; 3],
    pub(crate) rows: usize,
    first: isize,
    strides: [isize; 3],
}

impl Order {
    /// `axes` runs from the one that changes fastest. The padding is cells before and after, which are passed over.
    pub(super) fn new(size: [usize; 3], axes: [usize; 3], [before, after]: [[u8; 3]; 2]) -> Result<Self> {
        ensure!(
            size.iter().all(|side| (1..=MAX_SIDE).contains(side)) && size.iter().product::<usize>() <= MAX_CELLS,
            "has {size:?} cells; it may have from 1 to {MAX_SIDE} each way, and {MAX_CELLS} in all"
        );
        let mut order = Self { size: size.map(|side| side as u32), rows: 1, first: 0, strides: [0; 3] };
        for axis in axes {
            order.strides[axis] = order.rows as isize;
            order.first += order.strides[axis] * isize::from(before[axis]);
            order.rows *= size[axis] + usize::from(before[axis]) + usize::from(after[axis]);
        }
        Ok(order)
    }

    /// For a file that runs backwards along an axis. Its padding is in the file's own direction.
    pub(super) fn reversed(mut self, axis: usize) -> Self {
        self.first += self.strides[axis] * (self.size[axis] as isize - 1);
        self.strides[axis] *= -1;
        self
    }

    fn row(&self, cell: [u32; 3]) -> usize {
        (self.first + (0..3).map(|axis| self.strides[axis] * cell[axis] as isize).sum::<isize>()) as usize
    }
}

pub struct VoxelCells {
    pub(crate) order: Order,
    pub(crate) table: Table,
}

impl VoxelCells {
    /// With x changing fastest.
    pub fn from_values(size: [usize; 3], values: &[Option<f64>]) -> Result<Self> {
        let bytes = Vec::from_iter(values.iter().flat_map(|value| value.unwrap_or(f64::NAN).to_le_bytes()));
        Self::plain(Order::new(size, [0, 1, 2], Default::default())?, &bytes, Component::F64)
    }

    pub(super) fn plain(order: Order, bytes: &[u8], component: Component) -> Result<Self> {
        let elements = Elements::new(bytes, None, component, 1, order.rows)
            .map_err(|_| invalid!("is cut short: it should hold {} values", order.rows))?;
        let mut table = Table::default();
        table.push(GRID_PROPERTY.into(), Property::numbers(&elements, None));
        Ok(Self { order, table })
    }

    /// Along each of its shape's axes.
    pub fn size(&self) -> [u32; 3] {
        self.order.size
    }

    pub fn byte_size(&self) -> usize {
        self.table.byte_size
    }

    pub fn property_names(&self) -> Vec<&str> {
        self.table.names().collect()
    }

    pub fn properties(&self, cell: [u32; 3]) -> Map<String, Value> {
        let mut properties = Map::new();
        self.table.collect(self.order.row(cell), &mut properties);
        properties
    }

    /// `None` if these cells lack the property.
    pub fn channel(&self, name: &str) -> Option<Channel<'_>> {
        Some(Channel { order: self.order, property: self.table.property(name)? })
    }
}

/// One property of every cell. Each of its lists has the first axis changing fastest, and `None` for no data.
pub struct Channel<'a> {
    order: Order,
    property: &'a Property,
}

impl Channel<'_> {
    fn rows(&self) -> impl Iterator<Item = usize> {
        let (order, [width, depth, height]) = (self.order, self.order.size);
        let lines = (0..height).flat_map(move |z| (0..depth).map(move |y| order.row([0, y, z])));
        lines.flat_map(move |line| (0..width as isize).map(move |x| line.wrapping_add_signed(x * order.strides[0])))
    }

    /// How many numbers make one value.
    pub fn width(&self) -> usize {
        self.property.width()
    }

    /// A vector counts as its length, and a member of an enum as its number.
    pub fn numbers(&self) -> impl Iterator<Item = Option<f64>> {
        self.rows().map(|row| self.property.magnitude(row).filter(|number| number.is_finite()))
    }

    /// Of a vector of red, green, blue and perhaps alpha: fractions, or else bytes.
    pub fn colors(&self) -> impl Iterator<Item = Option<[u8; 4]>> {
        let scale = if self.property.is_whole() { 1.0 } else { 255.0 };
        self.rows().map(move |row| match self.property.get(row)? {
            Cell::Vector(parts, count) => {
                Some(std::array::from_fn(|i| if i < count { (parts[i] * scale + 0.5) as u8 } else { u8::MAX }))
            }
            _ => None,
        })
    }
}
