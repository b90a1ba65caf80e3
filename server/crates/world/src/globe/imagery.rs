//! Opening imagery layers.

use std::sync::Arc;

use farglobe_content::{ImagerySource, Layer, Layers, LoadError, OpenImagery, Same};
use farglobe_protocol::Scene;
use farglobe_protocol::imagery::{Imagery, Settings, Split};

use super::FIRST;
use crate::pass::{Member, Pass};

/// What each of a tile's skins is made of, laid out as those are. `None` for a skin that is not needed.
pub(super) type Wardrobe = [[Option<Arc<Layers>>; 2]; 2];

/// The layers that have opened, and the member that their tiles are loaded for.
pub(super) fn open(scene: &Scene, pass: &mut Pass) -> (Wardrobe, Member) {
    let globe = &scene.globe;
    let (layers, member) = open_layers(scene, "globe.imagery", &globe.imagery, true, pass);
    (wardrobe(globe, &layers), member)
}

/// `field` names the list.
pub(crate) fn open_layers<'a>(
    scene: &Scene,
    field: &str,
    all: &'a [Imagery],
    is_of_globe: bool,
    pass: &mut Pass,
) -> (Vec<(Layer, &'a Settings)>, Member) {
    let (mut layers, mut members) = (Vec::new(), Vec::new());
    for (i, imagery) in all.iter().enumerate() {
        if !Layer::is_seen(&imagery.settings) || pass.aim.picked.is_some() {
            continue;
        }
        let url = imagery.kind.url().unwrap_or("the built-in map");
        let member = Member { field: format!("{field}[{i}].url"), url: url.into() };
        let Some(source) = source_of(imagery, scene, &member, pass) else { continue };
        pass.credit(source.credit());
        pass.credit(&imagery.settings.credit);
        if let Some(layer) = pass.check(&member, Layer::new(Same(source), &imagery.settings, is_of_globe && i == 0)) {
            layers.push((layer, &imagery.settings));
            members.push(member);
        }
    }
    // A skin is made of all the layers at once; its errors name the tile's own URL.
    let member = (members.into_iter())
        .reduce(|a, b| Member { field: field.into(), url: format!("{} or {}", a.url, b.url) })
        .unwrap_or(Member { field: String::new(), url: String::new() });
    (layers, member)
}

fn wardrobe(globe: &farglobe_protocol::Globe, layers: &[(Layer, &Settings)]) -> Wardrobe {
    let [r, g, b, _] = globe.base_color.0;
    let seen_on = |side: Split| {
        let own = layers.iter().filter(|(_, settings)| [Split::None, side].contains(&settings.split));
        let faded = |alpha: fn(&Settings) -> f64| {
            let layers = own.clone().filter_map(|(layer, settings)| layer.faded(alpha(settings))).collect();
            Arc::new(Layers { base_color: [r, g, b], layers })
        };
        let day = faded(|settings| settings.day_alpha.0);
        let night = Some(faded(|settings| settings.night_alpha.0)).filter(|night| globe.lighting && *night != day);
        [Some(day).filter(|day| night.is_some() || !day.layers.is_empty()), night]
    };
    [seen_on(Split::Left), if is_split(globe) { seen_on(Split::Right) } else { [None, None] }]
}

pub(super) fn is_split(globe: &farglobe_protocol::Globe) -> bool {
    globe.imagery.iter().any(|layer| layer.settings.split != Split::None && Layer::is_seen(&layer.settings))
}

fn source_of(imagery: &Imagery, scene: &Scene, member: &Member, pass: &mut Pass) -> Option<Arc<ImagerySource>> {
    let recipe = OpenImagery::new(&pass.base(), imagery).on(scene.body);
    let source = pass.need(member, &recipe, FIRST).ready()?;
    if !imagery.kind.follows_the_clock() {
        return Some(source);
    }
    let timeless = || LoadError::content(&member.url, "lists no times for this layer to follow");
    let time = pass.check(&member.sibling("time"), source.time_at(scene.time.unix_seconds).ok_or_else(timeless))?;
    let holds = |seconds: &f64| {
        [-seconds, *seconds].iter().all(|aside| source.time_at(scene.time.unix_seconds + aside).as_ref() == Some(&time))
    };
    pass.report.changes_in([1.0, 10.0, 100.0, 1000.0].into_iter().take_while(holds).last().unwrap_or(0.0));
    pass.need(member, &recipe.at(time), FIRST).ready()
}
