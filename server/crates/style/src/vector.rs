//! Vectors, and numbers as vectors of one component, so that one rule serves both.

use std::array::from_fn;

use crate::Value;

#[derive(Debug, Clone, Copy)]
pub struct Vector {
    /// Those past `size` mean nothing.
    pub(crate) lanes: [f64; 4],
    pub(crate) size: u8,
}

impl Vector {
    #[inline]
    pub(crate) fn new(components: &[f64]) -> Self {
        Self { lanes: from_fn(|lane| components.get(lane).copied().unwrap_or(0.0)), size: components.len() as u8 }
    }

    /// A number fills every lane, ready to meet a vector. Arrays count, as they do in CesiumJS's point clouds.
    #[inline]
    pub(crate) fn of(value: &Value) -> Option<Self> {
        match value {
            Value::Number(number) => Some(Self { lanes: [*number; 4], size: 1 }),
            Value::Vector(vector) => Some(*vector),
            _ => Self::of_array(value),
        }
    }

    fn of_array(array: &Value) -> Option<Self> {
        let size = array.array_length().filter(|size| (2..=4).contains(size))?;
        let mut lanes = [0.0; 4];
        for (index, lane) in lanes[..size].iter_mut().enumerate() {
            let Value::Number(number) = array.element(index) else { return None };
            *lane = number;
        }
        Some(Self { lanes, size: size as u8 })
    }

    #[inline]
    pub(crate) fn components(&self) -> &[f64] {
        &self.lanes[..self.size.into()]
    }

    /// The size of the result where two meet. None if they are vectors of different sizes.
    #[inline]
    pub(crate) fn common_size(a: u8, b: u8) -> Option<u8> {
        (a == b || a == 1 || b == 1).then_some(a.max(b))
    }

    #[inline]
    pub(crate) fn from_lanes(size: u8, lane: impl Fn(usize) -> f64) -> Self {
        Self { lanes: from_fn(|index| if index < size.into() { lane(index) } else { 0.0 }), size }
    }

    #[inline]
    pub(crate) fn dot(&self, other: &Self) -> f64 {
        self.components().iter().zip(other.components()).map(|(a, b)| a * b).sum()
    }

    #[inline]
    pub(crate) fn length(&self) -> f64 {
        if self.size == 1 { self.lanes[0].abs() } else { self.dot(self).sqrt() }
    }

    #[inline]
    pub(crate) fn lane_named(name: &str) -> Option<usize> {
        match name {
            "x" | "r" => Some(0),
            "y" | "g" => Some(1),
            "z" | "b" => Some(2),
            "w" | "a" | "alpha" => Some(3),
            _ => None,
        }
    }
}

impl From<Vector> for Value<'_> {
    #[inline]
    fn from(vector: Vector) -> Self {
        if vector.size == 1 { Self::Number(vector.lanes[0]) } else { Self::Vector(vector) }
    }
}
