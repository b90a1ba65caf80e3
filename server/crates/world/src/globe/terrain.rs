//! From the scene's `globe.terrain` to its source.

use farglobe_content::{OpenTerrain, Same, TerrainSource};
use farglobe_protocol::Globe;

use super::FIRST;
use crate::pass::{Member, Pass};

/// No source for the ellipsoid, or until it has opened.
pub(crate) fn open(Globe { terrain, water, .. }: &Globe, pass: &mut Pass) -> (Option<Same<TerrainSource>>, Member) {
    let Some((url, recipe)) = terrain.url().zip(OpenTerrain::new(&pass.base(), terrain)) else {
        return (None, Member { field: "globe.terrain".into(), url: "the ellipsoid".into() });
    };
    let member = Member { field: "globe.terrain.url".into(), url: url.into() };
    let source = pass.need(&member, &recipe.with_water(*water), FIRST).ready();
    source.iter().for_each(|source| pass.credit(source.credit()));
    (source.map(Same), member)
}
