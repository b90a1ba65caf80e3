//! The system's fonts, which are listed when one is first needed, and read only if used.

use std::sync::{LazyLock, OnceLock};

use fontdb::{Database, FaceInfo};
use skrifa::raw::collections::IntSet;
use skrifa::{FontRef, MetadataProvider, Tag};

use super::face::Face;
use super::fonts::{Style, first_installed_key};

pub static INSTALLED: LazyLock<Installed> = LazyLock::new(Installed::list);

/// The container's font comes first, so that other machines that have it draw alike.
const PREFERRED: [&str; 3] = ["Droid Sans Fallback", "Noto Sans", "DejaVu Sans"];

struct Listed {
    key: usize,
    info: FaceInfo,
    characters: OnceLock<IntSet<u32>>,
    face: OnceLock<Option<Face>>,
}

impl Listed {
    fn family(&self) -> &str {
        self.info.families.first().map_or("", |family| &family.0)
    }

    fn distance(&self, style: Style) -> impl Ord {
        let is_stretched = self.info.stretch != fontdb::Stretch::Normal;
        (is_stretched, style.distance(self.info.weight.0, self.info.style != fontdb::Style::Normal))
    }
}

pub struct Installed {
    database: Database,
    /// In order of preference, with each family together.
    listed: Vec<Listed>,
}

impl Installed {
    fn list() -> Self {
        let mut database = Database::new();
        database.load_system_fonts();
        let mut infos = Vec::from_iter(database.faces().cloned());
        infos.sort_by_cached_key(|info| {
            let family = info.families.first().map(|family| family.0.clone()).unwrap_or_default();
            let rank = PREFERRED.iter().position(|name| family.starts_with(name)).unwrap_or(PREFERRED.len());
            (rank, family, info.post_script_name.clone())
        });
        let listed = (first_installed_key()..).zip(infos);
        let listed = listed.map(|(key, info)| Listed { key, info, characters: OnceLock::new(), face: OnceLock::new() });
        Self { listed: listed.collect(), database }
    }

    pub fn by_key(&self, key: usize) -> Option<&Face> {
        self.load(self.listed.get(key - first_installed_key())?)
    }

    pub fn named(&self, lower_case: &str, style: Style) -> Option<&Face> {
        let is_named = |it: &&Listed| it.info.families.iter().any(|family| family.0.eq_ignore_ascii_case(lower_case));
        let usable = self.listed.iter().filter(is_named).filter(|it| !self.characters(it).is_empty());
        self.load(usable.min_by_key(|it| it.distance(style))?)
    }

    pub fn with_all(&self, characters: &[char], style: Style) -> Option<&Face> {
        let has_all = |it: &&Listed| characters.iter().all(|&character| self.characters(it).contains(character.into()));
        self.listed
            .chunk_by(|one, next| one.family() == next.family())
            .find_map(|family| self.load(family.iter().filter(has_all).min_by_key(|it| it.distance(style))?))
    }

    /// A font of bitmaps or coloured layers counts as having none, since only plain outlines are drawn.
    fn characters<'a>(&self, listed: &'a Listed) -> &'a IntSet<u32> {
        let read = |bytes: &[u8], index| {
            let font = FontRef::from_index(bytes, index).ok()?;
            let is_coloured = [b"COLR", b"CBDT", b"sbix"].iter().any(|tag| font.table_data(Tag::new(tag)).is_some());
            let is_plain = !is_coloured && font.outline_glyphs().format().is_some();
            is_plain.then(|| font.charmap().mappings().filter(|it| it.1.to_u32() != 0).map(|it| it.0).collect())
        };
        listed
            .characters
            .get_or_init(|| self.database.with_face_data(listed.info.id, read).flatten().unwrap_or_default())
    }

    fn load<'a>(&self, listed: &'a Listed) -> Option<&'a Face> {
        let read = |bytes: &[u8], index| Face::new(listed.key, bytes.to_vec().leak(), index);
        listed.face.get_or_init(|| self.database.with_face_data(listed.info.id, read).flatten()).as_ref()
    }
}
