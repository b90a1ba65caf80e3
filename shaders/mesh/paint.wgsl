// What a style has made of each slot: `Paint` in the draw crate.

@group(2) @binding(0) var<storage> entries: array<vec2u>;

struct Paint {
    // Hidden if it has no alpha.
    color: vec4f,
    // Of a point, in CSS pixels. 0 for its usual one.
    size: f32,
    // The colour takes the place of the point's own.
    covers: bool,
}

fn paint_of(slot: u32) -> Paint {
    let entry = entries[slot];
    return Paint(unpack4x8unorm(entry.x), f32(entry.y & 0xffffu) / 16.0, (entry.y >> 16u) != 0u);
}

// An opaque primitive with translucent features is drawn twice, and each feature shows once.
fn is_in_pass(alpha: f32) -> bool {
    @if(ONLY_OPAQUE) return alpha > 0.999;
    @if(!ONLY_OPAQUE && ONLY_TRANSLUCENT) return alpha > 0.0 && alpha <= 0.999;
    @if(!ONLY_OPAQUE && !ONLY_TRANSLUCENT) return alpha > 0.0;
}
