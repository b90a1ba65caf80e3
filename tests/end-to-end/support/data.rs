//! Reading data outputs.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::merged;
use super::service::{Service, request};

pub struct Numbers {
    /// Rows, columns, and perhaps channels.
    pub shape: Vec<usize>,
    pub all: Vec<f64>,
}

impl Numbers {
    /// As NumPy's format, version 1, has it.
    pub fn of_npy(file: &[u8]) -> Self {
        assert_eq!(&file[..7], b"\x93NUMPY\x01");
        let (header, body) = file[10..].split_at(u16::from_le_bytes([file[8], file[9]]).into());
        let header = str::from_utf8(header).unwrap();
        assert!(header.contains("False"), "{header}");
        let shape =
            header.split(['(', ')']).nth(1).unwrap().split(',').filter_map(|side| side.trim().parse().ok()).collect();
        let all = match ["<f4", "<f8", "<u4"].map(|kind| header.contains(kind)) {
            [true, ..] => body.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect(),
            [_, true, _] => body.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect(),
            [.., true] => body.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes).into()).collect(),
            _ => panic!("{header}"),
        };
        Self { shape, all }
    }

    pub fn at(&self, [x, y]: [u32; 2]) -> &[f64] {
        let channels = self.shape.get(2).copied().unwrap_or(1);
        &self.all[(y as usize * self.shape[1] + x as usize) * channels..][..channels]
    }
}

pub fn unzipped(file: &[u8]) -> BTreeMap<String, Vec<u8>> {
    let (archive, mut files) = (rawzip::ZipArchive::from_slice(file).unwrap(), BTreeMap::new());
    for entry in archive.entries().map(Result::unwrap) {
        let name = String::from_utf8(entry.file_path().as_ref().into()).unwrap();
        files.insert(name, archive.get_entry(entry.wayfinder()).unwrap().data().into());
    }
    files
}

impl Service {
    /// `members` are the request's.
    pub async fn output(&self, scene: Value, name: &str, members: Value) -> Vec<u8> {
        let request = merged(merged(request(scene), json!({"outputs": name, "dataFormat": "npy"})), members);
        self.post("v1/render", &request).await.expect(200).body.clone()
    }

    pub async fn numbers(&self, scene: Value, name: &str) -> Numbers {
        Numbers::of_npy(&self.output(scene, name, json!({})).await)
    }

    pub async fn report(&self, scene: Value) -> Value {
        serde_json::from_slice(&self.output(scene, "report", json!({})).await).unwrap()
    }
}
