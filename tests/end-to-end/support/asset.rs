//! A glTF 2.0 file, put together piece by piece. Its z is up.

use bytemuck::Pod;
use serde_json::{Value, json};

use super::fixtures::{padded, unlit, words};
use super::merged;

pub trait Component: Pod {
    const CODE: u32;
}

macro_rules! components {
    ($($type:ty = $code:literal),+) => { $(impl Component for $type { const CODE: u32 = $code; })+ };
}
components!(i8 = 5120, u8 = 5121, i16 = 5122, u16 = 5123, u32 = 5125, f32 = 5126);

/// Of a square's corners.
pub const UVS: [[f32; 2]; 4] = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
pub const TRIANGLES: [u16; 6] = [0, 1, 2, 0, 2, 3];

/// Counter-clockwise from the south-west.
pub fn corners([x, y]: [i32; 2], half: i32) -> [[f32; 3]; 4] {
    [[-half, -half], [half, -half], [half, half], [-half, half]].map(|[dx, dy]| [(x + dx) as f32, (y + dy) as f32, 0.0])
}

/// A file of one unlit square.
pub fn card(middle: [i32; 2], half: i32, color: [u8; 4]) -> Asset {
    let mut asset = Asset::default();
    let square = asset.card(middle, half, color);
    asset.show(square, json!({}));
    asset
}

#[derive(Clone)]
pub struct Asset {
    pub document: Value,
    pub buffer: Vec<u8>,
}

impl Default for Asset {
    fn default() -> Self {
        Self { document: json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}), buffer: Vec::new() }
    }
}

impl Asset {
    /// Gives its place in the list, as do the methods that follow.
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        let items = self.document.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    }

    pub fn view(&mut self, items: &[impl Pod]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": size_of_val(items)});
        self.buffer.extend(bytemuck::cast_slice::<_, u8>(items));
        self.buffer.resize(self.buffer.len().next_multiple_of(8), 0);
        self.add("bufferViews", view)
    }

    pub fn accessor_of<T: Component>(&mut self, view: Option<usize>, width: usize, count: usize) -> usize {
        let kind = match width {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{width}"),
        };
        let accessor = json!({"componentType": T::CODE, "count": count, "type": kind});
        self.add("accessors", merged(accessor, json!({"bufferView": view})))
    }

    pub fn vectors<T: Component, const N: usize>(&mut self, elements: &[[T; N]]) -> usize {
        let view = self.view(elements.as_flattened());
        self.accessor_of::<T>(Some(view), N, elements.len())
    }

    pub fn fractions<T: Component, const N: usize>(&mut self, elements: &[[T; N]]) -> usize {
        let accessor = self.vectors(elements);
        self.document["accessors"][accessor]["normalized"] = true.into();
        accessor
    }

    pub fn scalars<T: Component>(&mut self, numbers: &[T]) -> usize {
        self.vectors::<T, 1>(numbers.as_chunks().0)
    }

    pub fn image(&mut self, file: &[u8]) -> usize {
        let view = self.view(file);
        self.add("images", json!({"bufferView": view}))
    }

    /// It is sampled at the nearest texel.
    pub fn texture(&mut self, file: &[u8]) -> usize {
        let (source, sampler) = (self.image(file), self.add("samplers", json!({"magFilter": 9728, "minFilter": 9728})));
        self.add("textures", json!({"source": source, "sampler": sampler}))
    }

    pub fn unlit(&mut self, color: [u8; 4]) -> usize {
        self.add("materials", unlit(color)["materials"][0].take())
    }

    /// A primitive that faces up, with the whole of a texture.
    pub fn square(&mut self, middle: [i32; 2], half: i32, material: Value) -> Value {
        let attributes = json!({
            "POSITION": self.vectors(&corners(middle, half)),
            "NORMAL": self.vectors(&[[0f32, 0.0, 1.0]; 4]),
            "TEXCOORD_0": self.vectors(&UVS),
        });
        json!({"attributes": attributes, "indices": self.scalars(&TRIANGLES), "material": self.add("materials", material)})
    }

    /// The same, unlit.
    pub fn card(&mut self, middle: [i32; 2], half: i32, color: [u8; 4]) -> Value {
        self.square(middle, half, unlit(color)["materials"][0].take())
    }

    /// Puts a node with these members in the scene, for a primitive or a list of them.
    pub fn show(&mut self, primitives: Value, members: Value) -> usize {
        let primitives = if primitives.is_array() { primitives } else { json!([primitives]) };
        let mesh = self.add("meshes", json!({"primitives": primitives}));
        self.root(merged(json!({"mesh": mesh}), members))
    }

    pub fn root(&mut self, node: Value) -> usize {
        let node = self.add("nodes", node);
        self.document["scenes"][0]["nodes"].as_array_mut().unwrap().push(node.into());
        node
    }

    pub fn with(self, members: Value) -> Self {
        Self { document: merged(self.document, members), ..self }
    }

    pub fn glb(&self) -> Vec<u8> {
        let buffers = json!({"buffers": [{"byteLength": self.buffer.len()}]});
        let text = padded(&merged(buffers, self.document.clone()), 4);
        let header = words(&[2, 28 + text.len() + self.buffer.len(), text.len()]);
        [&b"glTF"[..], &header, b"JSON", &text, &words(&[self.buffer.len()]), b"BIN\0", &self.buffer].concat()
    }

    /// Turned so that, as a `model` object, its x points east and its y north.
    pub fn model(&self) -> Vec<u8> {
        let mut asset = self.clone();
        let children = std::mem::replace(&mut asset.document["scenes"][0]["nodes"], json!([]));
        asset.root(json!({"children": children, "matrix": [0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1]}));
        asset.glb()
    }
}
