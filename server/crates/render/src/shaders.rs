//! The shader sources, and their variants. A CPU adapter pays for branches that it does not take, so each
//! combination of features is its own program.

use std::ops::BitOr;

use wesl::{ModulePath, VirtualResolver, Wesl};

macro_rules! sources {
    ($($path:literal),+) => {
        [$(($path, include_str!(concat!("../../../../shaders/", $path, ".wgsl")))),+]
    };
}

const SOURCES: [(&str, &str); 12] = sources![
    "atmosphere",
    "fxaa",
    "globe",
    "mesh",
    "moon",
    "stars",
    "sun",
    "common/air",
    "common/color",
    "common/frame",
    "common/grid",
    "common/surface"
];

/// A set of the names that shaders test with `@if`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Features(u32);

macro_rules! features {
    ($($(#[$doc:meta])* $name:ident = $bit:literal),+ $(,)?) => {
        impl Features {
            $($(#[$doc])* pub(crate) const $name: Self = Self(1 << $bit);)+
            const NAMED: &[(&str, Self)] = &[$((stringify!($name), Self::$name)),+];
        }
    };
}

features! {
    /// Writes ids and depth in place of colour.
    IDS = 0,
    TEXTURED = 1,
    FOG = 2,
    /// The ground's atmosphere, seen from space.
    HAZE = 3,
    /// The air is lit by the sun, not from overhead.
    SUNLIT = 4,
    /// The globe is the flat map.
    FLAT = 5,
    DAY_AND_NIGHT = 6,
    SLOPES = 7,
    /// The base colour map has one channel.
    GREY = 8,
    /// There is a colour factor, or vertex colours.
    TINTED = 9,
    LIT = 10,
    /// There are maps beyond base colour.
    MAPS = 11,
    MASK = 12,
    BLEND = 13,
    TWO_SIDED = 14,
    /// The transform turns triangles inside out.
    MIRRORED = 15,
    /// The eye is inside the atmosphere.
    IN_AIR = 16,
}

impl Features {
    pub(crate) const NONE: Self = Self(0);

    pub(crate) fn has(self, feature: Self) -> bool {
        self.0 & feature.0 != 0
    }

    pub(crate) fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Features {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Plain WGSL, with imports linked and conditions resolved.
pub(crate) fn wgsl(shader: &str, features: Features) -> String {
    let path =
        |name: &str| format!("package::{}", name.replace('/', "::")).parse::<ModulePath>().expect("a module path");
    let mut resolver = VirtualResolver::new();
    SOURCES.iter().for_each(|(name, source)| resolver.add_module(path(name), (*source).into()));
    let mut linker = Wesl::new("").set_custom_resolver(resolver);
    linker.set_features(Features::NAMED.iter().map(|&(name, feature)| (name, features.has(feature))));
    linker.compile(&path(shader)).unwrap_or_else(|error| panic!("{shader}: {error}")).to_string()
}

#[cfg(test)]
mod tests {
    use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    /// Needs no adapter.
    #[test]
    fn variants_are_valid_wgsl() {
        let mut bits = 1u32;
        for (shader, _) in SOURCES.iter().filter(|(name, _)| !name.contains('/')) {
            for _ in 0..if matches!(*shader, "globe" | "mesh") { 100 } else { 6 } {
                bits = bits.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
                let features = Features(bits >> 15);
                let source = wgsl(shader, features);
                let module = wgpu::naga::front::wgsl::parse_str(&source)
                    .unwrap_or_else(|e| panic!("{}", e.emit_to_string(&source)));
                Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module).unwrap();
                assert_eq!(module.entry_points.len(), 2, "{shader} {features:?}");
            }
        }
    }
}
