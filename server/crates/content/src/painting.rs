//! A style, applied to the features of one content. The content itself is shared, and is never touched.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use farglobe_draw::Paint;
use farglobe_fetch::{Fault, LoadError};
use farglobe_formats::{Cell, Entity, Feature, Features, Staged};
use farglobe_style::{Appearance, Style, Value};
use futures_util::{StreamExt, TryStreamExt, stream};
use glam::DAffine3;

use crate::{Loader, Recipe, Result};

const SLOTS_IN_A_SHARE: u32 = 1 << 16;
const SHARES_AT_ONCE: usize = 8;
/// A slow style gives up its thread this often, so that it can be cancelled and holds up nobody else.
const TURN: Duration = Duration::from_millis(20);
const WHITE: [u8; 4] = [u8::MAX; 4];
const MAX_POINT_SIZE: f64 = 256.0;

/// A style, with what its variables mean in one content.
#[derive(Clone)]
pub struct Styling {
    style: Style,
    /// For each variable, where it comes from if a feature has no such property.
    fallbacks: Arc<[Fallback]>,
    /// Equal for equal fallbacks, NaN or not.
    fingerprint: Arc<str>,
}

#[derive(Debug)]
enum Fallback {
    Nothing,
    Inherited(Cell<'static>),
    Position,
    EcefPosition(DAffine3),
    Color,
    Normal,
}

impl Styling {
    /// `metadata` is that of the content and of what it belongs to, nearest first.
    pub fn new<'a>(
        style: &Style,
        metadata: impl Iterator<Item = &'a Entity> + Clone,
        seconds: f64,
        ecef_from_model: DAffine3,
    ) -> Self {
        let fallback = |name: &String| match name.as_str() {
            "POSITION" => Fallback::Position,
            "POSITION_ABSOLUTE" => Fallback::EcefPosition(ecef_from_model),
            "COLOR" => Fallback::Color,
            "NORMAL" => Fallback::Normal,
            "tiles3d_tileset_time" => Fallback::Inherited(Cell::Number(seconds * 1000.0)),
            _ => metadata
                .clone()
                .find_map(|entity| entity.get(name))
                .map_or(Fallback::Nothing, |cell| Fallback::Inherited(cell.into_owned())),
        };
        let fallbacks: Arc<[Fallback]> = style.variables().iter().map(fallback).collect();
        let varying = fallbacks
            .iter()
            .enumerate()
            .filter(|(_, f)| matches!(f, Fallback::Inherited(_) | Fallback::EcefPosition(_)));
        Self { style: style.clone(), fingerprint: format!("{:?}", Vec::from_iter(varying)).into(), fallbacks }
    }

    pub fn meta(
        &self,
        feature: Feature,
    ) -> std::result::Result<serde_json::Map<String, serde_json::Value>, farglobe_style::StyleError> {
        self.style.meta(&Styled { styling: self, feature })
    }
}

struct Styled<'a> {
    styling: &'a Styling,
    feature: Feature<'a>,
}

impl farglobe_style::Feature for Styled<'_> {
    fn variable(&self, index: usize) -> Value<'_> {
        let Self { styling, feature } = self;
        let cell = feature.get(&styling.style.variables()[index]).or_else(|| {
            let vector = |[x, y, z]: [f64; 3]| Cell::Vector([x, y, z, 0.0], 3);
            Some(match &styling.fallbacks[index] {
                Fallback::Nothing => return None,
                Fallback::Inherited(cell) => cell.borrowed(),
                Fallback::Position => vector(feature.position()?[0].into()),
                Fallback::EcefPosition(ecef) => vector(ecef.transform_point3(feature.position()?[1]).into()),
                Fallback::Color => Cell::Vector(feature.color()?, 4),
                Fallback::Normal => vector(feature.normal()?),
            })
        });
        match cell {
            None => Value::Undefined,
            Some(Cell::Number(number)) => Value::Number(number),
            Some(Cell::Vector(parts, count)) => Value::vector(&parts[..count]),
            Some(Cell::Json(std::borrow::Cow::Borrowed(json))) => Value::from_json(json),
            Some(Cell::Json(std::borrow::Cow::Owned(json)) | Cell::Wide(json)) => Value::from_owned_json(json),
        }
    }

    fn classes(&self) -> Vec<&str> {
        self.feature.classes()
    }
}

#[derive(Clone)]
pub struct Painting {
    /// Weak, so that a cached result keeps no evicted content alive. It still keeps the address from being reused.
    pub features: Weak<Features>,
    pub styling: Option<Styling>,
    /// The sorted ids of the features that take this colour instead.
    pub highlight: (Vec<u32>, [u8; 4]),
}

impl Painting {
    fn key(&self) -> impl Hash + Eq {
        let styling = self.styling.as_ref().map(|styling| (&styling.style, &styling.fingerprint));
        (self.features.as_ptr(), styling, &self.highlight)
    }

    fn entry(&self, features: &Features, slot: u32) -> Result<[u32; 2]> {
        let feature = features.get(slot);
        // What belongs to no feature is styled only where nothing does.
        let styling = self.styling.as_ref().filter(|_| slot > 0 || features.slot_count() == 1);
        let appearance = styling.map(|styling| styling.style.evaluate(&Styled { styling, feature })).transpose();
        let appearance = appearance.map_err(|error| match feature.id() {
            Some(id) => LoadError::content(format!("for feature {id}"), error),
            None => LoadError::content("for content with no features", error),
        })?;
        let Appearance { show, color, point_size } =
            appearance.unwrap_or(Appearance { show: true, color: None, point_size: None });
        let mut color = color.map(|color| color.map(|channel| (channel * 255.0 + 0.5) as u8));
        let (ids, highlight) = &self.highlight;
        if !ids.is_empty() && feature.id().is_some_and(|id| ids.binary_search(&id).is_ok()) {
            color = Some(*highlight);
        }
        let size = point_size.map_or(0, |size| ((size.min(MAX_POINT_SIZE) * Paint::STEPS_PER_PIXEL) as u32).max(1));
        let covers = if color.is_some() && feature.is_lone_point() { Paint::COVERS } else { 0 };
        Ok([if show { u32::from_le_bytes(color.unwrap_or(WHITE)) } else { 0 }, size | covers])
    }

    async fn entries(
        self: Arc<Self>,
        loader: &Loader,
        features: Arc<Features>,
        slots: Range<u32>,
    ) -> Result<Vec<[u32; 2]>> {
        let mut entries = Vec::with_capacity(slots.len());
        while entries.len() < slots.len() {
            let (own, features, slots) = (self.clone(), features.clone(), slots.clone());
            let turn = move || {
                let began = Instant::now();
                for slot in slots.skip(entries.len()) {
                    entries.push(own.entry(&features, slot)?);
                    if slot % 16 == 0 && began.elapsed() > TURN {
                        break;
                    }
                }
                Ok(entries)
            };
            entries = loader.compute(turn).await?;
        }
        Ok(entries)
    }
}

impl PartialEq for Painting {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Painting {}

impl Hash for Painting {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl Recipe for Painting {
    type Output = Paint;

    async fn load(&self, loader: &Loader) -> Result<Paint> {
        let features = self.features.upgrade().ok_or_else(|| LoadError::new(Fault::Busy, "its content", "has gone"))?;
        let (count, own) = (features.slot_count(), Arc::new(self.clone()));
        loader.claim.grow(16 * count as usize).map_err(|full| LoadError::content("styling", full))?;
        let share =
            |first: u32| own.clone().entries(loader, features.clone(), first..count.min(first + SLOTS_IN_A_SHARE));
        let shares = stream::iter((0..count).step_by(SLOTS_IN_A_SHARE as usize)).map(share).buffered(SHARES_AT_ONCE);
        let entries: Vec<[u32; 2]> = shares.try_concat().await?;
        Ok(Paint {
            whole: (count == 1).then(|| entries[0][0].to_le_bytes()),
            has_translucent: entries.iter().any(|[color, _]| (1..255).contains(&(color >> 24))),
            largest_size: f64::from(entries.iter().map(|[_, size]| size & !Paint::COVERS).max().unwrap_or(0))
                / Paint::STEPS_PER_PIXEL,
            entry_count: entries.len(),
            entries: Staged::new(entries),
        })
    }

    fn byte_size(paint: &Paint) -> usize {
        8 * paint.entry_count
    }
}
