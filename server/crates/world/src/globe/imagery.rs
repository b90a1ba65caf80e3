//! Opening the globe's imagery layers.

use std::sync::Arc;

use farglobe_content::{Layer, Layers, OpenImagery, Same};
use farglobe_protocol::Globe;

use super::FIRST;
use crate::pass::{Member, Pass};

/// The layers that have opened, if any, and the member that their tiles are loaded for.
pub(super) fn open(globe: &Globe, pass: &mut Pass) -> (Option<Arc<Layers>>, Member) {
    let (mut layers, mut members) = (Vec::new(), Vec::new());
    for (i, imagery) in globe.imagery.iter().enumerate() {
        if !Layer::is_seen(&imagery.settings) || pass.aim.picked.is_some() {
            continue;
        }
        let url = imagery.kind.url().unwrap_or("the built-in map");
        let member = Member { field: format!("globe.imagery[{i}].url"), url: url.into() };
        let Some(source) = pass.need(&member, &OpenImagery::new(&pass.base(), imagery), FIRST).ready() else {
            continue;
        };
        pass.credit(source.credit());
        if let Some(layer) = pass.check(&member, Layer::new(Same(source), &imagery.settings, i == 0)) {
            layers.push(layer);
            members.push(member);
        }
    }
    // A skin is made of all the layers at once; its errors name the tile's own URL.
    let member = (members.into_iter())
        .reduce(|a, b| Member { field: "globe.imagery".into(), url: format!("{} or {}", a.url, b.url) })
        .unwrap_or(Member { field: String::new(), url: String::new() });
    let [r, g, b, _] = globe.base_color.0;
    ((!layers.is_empty()).then(|| Arc::new(Layers { base_color: [r, g, b], layers })), member)
}
