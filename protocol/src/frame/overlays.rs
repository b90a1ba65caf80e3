//! What is drawn on the picture itself, after all else.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::object::{Font, forms, names, settings};
use crate::parse::tagged;
use crate::scene::{Switch, switch};
use crate::{Color, Problem, Within};

const MAX_ITEMS: usize = 64;
const MAX_TEXT_CHARS: usize = 1000;

/// CSS pixels inwards from an anchor's sides; from a middle, right and down.
type Inset = [Within<-10_000, 10_000>; 2];

names! {
    /// Row by row.
    ScreenAnchor { TopLeft, Top, TopRight, Left, Center, Right, BottomLeft, Bottom, BottomRight }
}

settings! {
    Overlays {
        #[serde(deserialize_with = "switch")]
        #[schemars(with = "Switch<Mount>", extend("default" = true))]
        credits: Option<Mount> = Some(Mount::default()),
        #[serde(deserialize_with = "switch")]
        #[schemars(with = "Switch<Mount>", extend("default" = false))]
        scale_bar: Option<Mount> = None,
        #[serde(deserialize_with = "switch")]
        #[schemars(with = "Switch<Mount>", extend("default" = false))]
        north_arrow: Option<Mount> = None,
        /// Drawn in the order of their ids.
        items: BTreeMap<String, Overlay> = BTreeMap::new(),
    }
    #[derive(Copy)]
    Mount { anchor: Option<ScreenAnchor> = None, offset: Option<Inset> = None }
}

tagged!(described Overlay, default None, { "text" => Text(OverlayText), "image" => Image(OverlayImage) });

forms! {
    #[serde(deny_unknown_fields)]
    OverlayText {
        text: Arc<str>,
        font: Option<Font>,
        color: Option<Color>,
        outline_color: Option<Color>,
        outline_width: Option<Within<0, 64>>,
        background_color: Option<Color>,
        anchor: Option<ScreenAnchor>,
        offset: Option<Inset>,
    }
    #[serde(deny_unknown_fields)]
    OverlayImage {
        url: Arc<str>,
        width: Option<Within<1, 8192>>,
        height: Option<Within<1, 8192>>,
        /// Multiplies it.
        color: Option<Color>,
        anchor: Option<ScreenAnchor>,
        offset: Option<Inset>,
    }
}

impl Overlays {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        if self.items.len() > MAX_ITEMS {
            return Err(Problem::invalid("overlays.items", format!("has more than {MAX_ITEMS} members")));
        }
        let is_long = |item: &Overlay| matches!(item, Overlay::Text(own) if own.text.chars().count() > MAX_TEXT_CHARS);
        self.items.iter().find(|(_, item)| is_long(item)).map_or(Ok(()), |(id, _)| {
            let cause = format!("may have {MAX_TEXT_CHARS} characters at most");
            Err(Problem::invalid(&format!("overlays.items.{id}.text"), cause))
        })
    }
}
