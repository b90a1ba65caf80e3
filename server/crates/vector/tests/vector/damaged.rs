//! Whatever is done to a file, it gives sound shapes or an error, within its memory.

use farglobe_memory::Ledger;

use super::*;

const SPLINTERS: [&str; 14] =
    ["0", "-1", "1e308", "-1e308", "180", "-180", "90", "1e-320", "null", "[]", "{}", "\"\"", "true", "NaN"];

#[test]
fn changed_files_never_give_unsound_shapes() {
    let files = [
        ("geojson", geojson::sample().to_string()),
        ("geojson", geojson::topology().to_string()),
        ("kml", kml::SAMPLE.to_owned()),
        ("czml", czml::sample().to_string()),
    ];
    let style = json!({"labelText": "${prop0}", "extrudedHeight": "1 / 0", "height": "0 / 0"});
    let mut random = fastrand::Rng::with_seed(6);
    for (kind, file) in files {
        let words = Vec::from_iter(file.split_inclusive([',', ':', '[', ']', '{', '}', '<', '>', ' ']));
        for _ in 0..1500 {
            let mut changed = Vec::from_iter(words.iter().map(|word| word.to_string()));
            for _ in 0..random.usize(1..3) {
                let word = &mut changed[random.usize(..words.len())];
                let other = random.choice(&words).unwrap();
                let new = if random.bool() { random.choice(SPLINTERS).unwrap() } else { &other[..other.len() - 1] };
                word.replace_range(..word.len() - 1, new);
            }
            let mut settings = json!({"clampToGround": random.bool(), "zIndex": 1, "classificationType": "both"});
            if kind == "geojson" && random.bool() {
                settings["style"] = style.clone();
            }
            let _ = load_within(kind, changed.concat().as_bytes(), settings, &Ledger::new(1 << 20).claim());
        }
    }
}

#[test]
fn a_small_file_cannot_multiply_past_its_claim() {
    let arc = Vec::from_iter((0..1000).map(|step| [f64::from(step) / 100.0, 0.0]));
    let topology =
        json!({"type": "Topology", "arcs": [arc], "objects": {"a": {"type": "LineString", "arcs": vec![0; 1000]}}});
    let line = json!({"id": "a", "polyline": {"positions": {"cartographicDegrees": vec![1; 3000]}}});
    let copy = json!({"polyline": {"positions": {"interval": "2001/2002", "reference": "a#polyline.positions"}}});
    for (kind, file) in [("geojson", topology), ("czml", Value::from_iter([line].into_iter().chain(vec![copy; 500])))] {
        let claim = Ledger::new(8 << 20).claim();
        assert!(
            load_within(kind, file.to_string().as_bytes(), json!({}), &claim).is_err() && claim.refusal().is_some()
        );
    }
}
