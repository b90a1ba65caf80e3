//! Chooses a face for each character. Built-in ones come before the system's, so that machines agree.

use std::sync::LazyLock;

use unicode_script::{Script, UnicodeScript};

use super::face::Face;
use super::installed::INSTALLED;

const MAX_FAMILIES: usize = 32;

macro_rules! built_in {
    ($($family:literal: $($style:literal)+;)+) => {
        &[$($(($family, include_bytes!(concat!("../../../../assets/fonts/", $family, "-", $style, ".ttf")))),+),+]
    };
}

static FILES: &[(&str, &[u8])] = built_in! {
    "sans": "regular" "bold" "italic" "bolditalic";
    "serif": "regular" "bold";
    "mono": "regular" "bold";
    "arabic": "regular" "bold";
};

static BUILT_IN: LazyLock<Vec<Face>> = LazyLock::new(|| {
    FILES.iter().enumerate().map(|(key, file)| Face::new(key, file.1, 0).expect("built-in fonts are valid")).collect()
});

pub fn first_installed_key() -> usize {
    FILES.len()
}

pub fn face_by_key(key: usize) -> Option<&'static Face> {
    BUILT_IN.get(key).or_else(|| INSTALLED.by_key(key))
}

/// The generic families, and those whose metrics a built-in font shares.
fn built_in_family(name: &str) -> Option<&'static str> {
    match name {
        "sans-serif" | "system-ui" | "ui-sans-serif" | "arial" | "helvetica" | "liberation sans" => Some("sans"),
        "serif" | "ui-serif" | "times" | "times new roman" | "liberation serif" => Some("serif"),
        "monospace" | "ui-monospace" | "courier" | "courier new" | "liberation mono" => Some("mono"),
        _ => None,
    }
}

#[derive(Clone, Copy)]
pub struct Style {
    pub weight: u16,
    pub is_italic: bool,
}

impl Style {
    /// The face for which this is least suits best.
    pub fn distance(self, weight: u16, is_italic: bool) -> (bool, u16) {
        (is_italic != self.is_italic, weight.abs_diff(self.weight))
    }

    fn built_in(self, family: &str) -> Option<&'static Face> {
        let faces = BUILT_IN.iter().filter(|face| FILES[face.key].0 == family);
        faces.min_by_key(|face| self.distance(face.weight, face.is_italic))
    }
}

/// The faces to try, in order, for one CSS font.
pub struct Fonts {
    pub style: Style,
    faces: Vec<&'static Face>,
}

impl Fonts {
    pub fn new(families: impl IntoIterator<Item = impl AsRef<str>>, weight: u16, is_italic: bool) -> Self {
        let (style, mut faces) = (Style { weight, is_italic }, Vec::new());
        for family in families.into_iter().take(MAX_FAMILIES) {
            let name = family.as_ref().trim().trim_matches(['"', '\'']).to_lowercase();
            faces.extend(built_in_family(&name).map_or_else(|| INSTALLED.named(&name, style), |it| style.built_in(it)));
        }
        faces.extend(["sans", "arabic"].into_iter().filter_map(|family| style.built_in(family)));
        Self { style, faces }
    }

    pub fn first(&self) -> &'static Face {
        self.faces[0]
    }

    pub fn with_all(&self, characters: &[char]) -> Option<&'static Face> {
        let chosen = self.faces.iter().copied().find(|face| characters.iter().all(|&character| face.has(character)));
        chosen.or_else(|| INSTALLED.with_all(characters, self.style))
    }
}

pub fn no_font_has(character: char) -> String {
    let remedy = match character.script() {
        Script::Unknown => "it is private or unassigned, so install the font that it was made for",
        Script::Hangul => "install the package fonts-noto-cjk",
        Script::Han | Script::Hiragana | Script::Katakana | Script::Bopomofo => CJK_REMEDY,
        _ if matches!(character, '\u{3000}'..='\u{33ff}' | '\u{ff00}'..='\u{ffef}') => CJK_REMEDY,
        _ => "install the package fonts-noto-core",
    };
    format!("no font has the character {character:?} (U+{:04X}): {remedy}, and restart", u32::from(character))
}

const CJK_REMEDY: &str = "install the package fonts-droid-fallback, or fonts-noto-cjk for rarer characters";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_scripts_are_built_in_for_every_style() {
        for family in ["sans-serif", "serif", "monospace"] {
            for (weight, is_italic) in [(400, false), (700, false), (400, true), (700, true)] {
                let fonts = Fonts::new([family], weight, is_italic);
                for character in "ałễΩάЖїعپשׁ".chars() {
                    assert!(fonts.with_all(&[character]).unwrap().key < first_installed_key(), "{character}");
                }
            }
        }
    }

    #[test]
    fn the_remedy_depends_on_the_script() {
        assert!(no_font_has('東').contains("U+6771") && no_font_has('東').contains("fonts-droid-fallback"));
        assert!(no_font_has('क').contains("fonts-noto-core"));
    }
}
