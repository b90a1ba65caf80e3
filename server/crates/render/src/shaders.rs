//! The shader sources, and their variants. A CPU adapter pays for branches that it does not take, so each
//! combination of features is its own program.

use std::ops::BitOr;

use wesl::{CompileOptions, ModulePath, VirtualResolver, Wesl};

macro_rules! sources {
    ($($path:literal),+) => {
        [$(($path, include_str!(concat!("../../../../shaders/", $path, ".wgsl")))),+]
    };
}

const SOURCES: &[(&str, &str)] = &sources![
    "atmosphere",
    "effect",
    "fxaa",
    "gather",
    "globe",
    "ground_line",
    "mesh",
    "moon",
    "screen",
    "shape",
    "splats",
    "sprite",
    "stars",
    "sun",
    "voxels",
    "common/air",
    "common/bend",
    "common/clipping",
    "common/color",
    "common/depth",
    "common/frame",
    "common/grid",
    "common/ground_uv",
    "common/layers",
    "common/pattern",
    "common/shadow",
    "common/surface",
    "common/touch",
    "effects/flare",
    "effects/occlusion",
    "effects/tone",
    "globe/surface",
    "mesh/deform",
    "mesh/material",
    "mesh/overlay",
    "mesh/paint",
    "mesh/scatter",
    "voxels/cells",
    "voxels/shape"
];

/// A set of the names that shaders test with `@if`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Features([u64; 3]);

macro_rules! features {
    ($($(#[$doc:meta])* $name:ident),+ $(,)?) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit {
            $($name),+
        }

        impl Features {
            $($(#[$doc])* pub(crate) const $name: Self = Self::bit(Bit::$name as usize);)+
            const NAMED: &[(&str, Self)] = &[$((stringify!($name), Self::$name)),+];
        }
    };
}

features! {
    /// Writes ids and depth in place of colour.
    IDS,
    /// With `IDS`, writes texture coordinates instead.
    COORDINATES,
    TEXTURED,
    /// Its skin is so magnified that its vertices sample it.
    BLURRED,
    FOG,
    /// The ground's atmosphere, seen from space.
    HAZE,
    /// The air is lit by the sun, not from overhead.
    SUNLIT,
    /// The eye is inside the atmosphere.
    IN_AIR,
    /// The globe is the flat map.
    FLAT,
    /// Its map is Web Mercator.
    MERCATOR,
    /// Its map is part of the way to being round.
    ROLLED,
    DAY_AND_NIGHT,
    SLOPES,
    EXAGGERATED,
    /// The globe has a second skin, for its dark side.
    NIGHT_SKIN,
    WATER,
    /// The ground is coloured by its height, or with `BY_SLOPE` its steepness.
    RAMP,
    BY_SLOPE,
    /// It has no normals of its own.
    FACETED,
    CONTOURS,
    /// Only what is within the rectangle of translucency is drawn, or with `AROUND` the rest.
    FRAMED,
    AROUND,
    /// Its depth is behind everything else's.
    SUNK,
    /// It is left out where an earlier depth is nearer.
    VEIL,

    // Which attributes are read.
    UV, NORMALS, TANGENTS, COLORED, SLOTTED, SKINNED, MORPHED,
    /// Each map moves the texture coordinates in its own way.
    REMAPPED,
    /// The base colour map has one channel.
    GREY,
    /// There is a colour factor, or vertex colours.
    TINTED,
    /// Its vertices are lit, in place of its pixels.
    LIT_EARLY,
    LIT, EMISSIVE, GLOSSY, SPECULAR, COAT, GRAIN,
    FINISH_MAP, NORMAL_MAP, OCCLUSION_MAP, EMISSIVE_MAP, SPECULAR_WEIGHT_MAP, SPECULAR_COLOR_MAP,
    COAT_MAP, COAT_ROUGHNESS_MAP, COAT_NORMAL_MAP, GRAIN_MAP, SLOT_MAP,
    /// Each vertex has a slot of its own.
    SLOT_EACH,
    MASK,
    BLEND,
    /// The base colour's alpha counts.
    SEE_THROUGH,
    TWO_SIDED,
    /// The transform turns triangles inside out.
    MIRRORED,

    /// A style is looked up for each vertex.
    PAINTED,
    /// It is looked up for each pixel.
    PAINTED_LATE,
    ONLY_OPAQUE, ONLY_TRANSLUCENT,
    /// Imagery is draped over it.
    OVERLAID,
    /// The object has a tint.
    WASHED,
    /// The style's colour and the tint are mixed in, not multiplied.
    MIXED,
    CLIPPED,
    /// By polygons too.
    CUTOUT,
    /// The cut has a coloured edge.
    EDGED,
    /// Points are squares of more than a pixel.
    WIDE,
    /// Points that face away are left out.
    BACKLESS,
    /// It is drawn apart, for eye-dome lighting.
    DOMED,
    /// Points are drawn in a compute pass.
    SCATTERED,
    /// With four samples a pixel.
    SAMPLED,
    OUTLINE,
    /// The rim of a silhouette.
    INFLATED,

    /// Marks in the stencil whether it is terrain or 3D Tiles.
    GROUND,
    /// Reads the depth of the ground.
    ON_GROUND,
    /// Is summed for order-independent translucency.
    LAYERED,
    /// Has no colour.
    UNSEEN,
    /// A prism that reaches through the ground.
    DRAPED,
    /// Towards the eye.
    PULLED,
    /// Its back is lit like its front.
    OPEN,
    /// Its front is where its corners run clockwise.
    REWOUND,
    /// Alpha decides how many samples it covers.
    COVERAGE,
    /// The shape of voxels, and whether they have a tree of tiles.
    CYLINDER, REGION, TILED,
    RIBBON, DISCS,
    PATTERNED, GRID, STRIPES, CHECKERS, DASHES, ARROW, GLOW, BORDERED,
    /// Colours are linear and unbounded.
    HDR,
    SHADOWED,
    /// Its placement names the cascade, in place of its id.
    ONE_CASCADE,
    SOFT,
    /// Points and lines, which have no slope.
    FACELESS,
    /// With `IDS`, writes an override material's colour instead.
    BARE,
    CLAY,
    BY_ID,
    BY_DEPTH,
    BY_NORMAL,
    WIREFRAME,
    /// A pick passes through some of its slots.
    SKIPPING,
    /// It is drawn on one side of the nearest translucent face: with `BEYOND`, the far side.
    PARTED,
    BEYOND,
    // Steps of post-processing, and tone mappers.
    RESAMPLING,
    BLURRING,
    OCCLUDING,
    MARKING,
    SPREADING,
    TONE_MAPPING,
    BRIGHT_PARTS,
    GLOWING,
    DARKENING,
    FOCUSING,
    BRIGHTENING,
    GREYING,
    NIGHT_VISION,
    FLARING,
    EDGING,
    RIMMING,
    ACES,
    FILMIC,
    REINHARD,
    CLAMPED,
}

impl Features {
    pub(crate) const NONE: Self = Self([0; 3]);

    const fn bit(index: usize) -> Self {
        let mut words = [0; 3];
        words[index / 64] = 1 << (index % 64);
        Self(words)
    }

    pub(crate) fn without(self, others: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] & !others.0[i]))
    }

    /// Any of them, if there are several.
    pub(crate) fn has(self, feature: Self) -> bool {
        self.without(feature) != self
    }

    pub(crate) fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Features {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] | other.0[i]))
    }
}

/// Plain WGSL, with imports linked and conditions resolved.
pub(crate) fn wgsl(shader: &str, features: Features) -> String {
    let path =
        |name: &str| format!("package::{}", name.replace('/', "::")).parse::<ModulePath>().expect("a module path");
    let mut resolver = VirtualResolver::new();
    SOURCES.iter().for_each(|(name, source)| resolver.add_module(path(name), (*source).into()));
    let mut linker = Wesl::new("").set_custom_resolver(resolver);
    // The tests validate what it gives, and here that would take as long as linking does.
    linker.use_sourcemap(false).set_options(CompileOptions { validate: false, ..Default::default() });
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
        let mut random = fastrand::Rng::with_seed(1);
        for (shader, _) in SOURCES.iter().filter(|(name, _)| !name.contains('/')) {
            for _ in 0..if matches!(*shader, "globe" | "mesh" | "shape" | "effect") { 100 } else { 12 } {
                let mut features = Features(std::array::from_fn(|_| random.u64(..)));
                if features.has(Features::SCATTERED) {
                    // What a compute shader cannot do, and points that are scattered never have.
                    let maps = Features::NAMED.iter().filter(|(name, _)| name.ends_with("_MAP")).map(|(_, map)| *map);
                    let others = [
                        Features::TEXTURED,
                        Features::MASK,
                        Features::PAINTED_LATE,
                        Features::GRAIN,
                        Features::OVERLAID,
                    ];
                    maps.chain(others).for_each(|feature| features = features.without(feature));
                }
                // These are never asked for together.
                if features.has(Features::LIT | Features::UV | Features::SCATTERED) {
                    features = features.without(Features::LIT_EARLY);
                }
                if features.has(Features::LIT_EARLY) {
                    let maps = Features::NAMED.iter().filter(|(name, _)| name.ends_with("_MAP")).map(|(_, map)| *map);
                    maps.chain([Features::GRAIN]).for_each(|feature| features = features.without(feature));
                }
                if *shader == "ground_line" {
                    features = features.without(Features::BARE);
                }
                let source = wgsl(shader, features);
                let module = wgpu::naga::front::wgsl::parse_str(&source)
                    .unwrap_or_else(|e| panic!("{}", e.emit_to_string(&source)));
                Validator::new(
                    ValidationFlags::all(),
                    Capabilities::default()
                        | Capabilities::LINEAR_INTERPOLATION
                        | Capabilities::SHADER_INT64
                        | Capabilities::SHADER_INT64_ATOMIC_MIN_MAX,
                )
                .validate(&module)
                .unwrap();
                let is_compute = *shader == "mesh" && features.has(Features::SCATTERED);
                assert_eq!(module.entry_points.len(), if is_compute { 1 } else { 2 }, "{shader} {features:?}");
            }
        }
    }
}
