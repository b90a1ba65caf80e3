// Materials. Colours have straight alpha. `uv` runs right and up a surface; on a line it is the fraction along it, the
// fraction across it, and the pixels that are left to its end. world's finish.rs says what `second` and `n` hold.

import package::common::frame::frame;

@if(TEXTURED) @group(1) @binding(0) var picture: texture_2d<f32>;
@if(TEXTURED) @group(1) @binding(1) var picture_sampler: sampler;

// Rises from 0 to 1 over the one pixel in which `distance` passes 0.
fn edge(distance: f32, per_pixel: f32) -> f32 {
    return saturate(0.5 + distance / max(per_pixel, 1e-9));
}

// 1 in even cells and -1 in odd ones, averaged over a pixel.
fn alternate(cells: vec2f, per_pixel: vec2f) -> vec2f {
    let width = max(per_pixel, vec2f(1e-4));
    let before = abs(fract((cells - width / 2.0) / 2.0) - 0.5);
    let after = abs(fract((cells + width / 2.0) / 2.0) - 0.5);
    return clamp(2.0 * (before - after) / width, vec2f(-1.0), vec2f(1.0));
}

// What is clear lends no colour.
fn between(a: vec4f, b: vec4f, amount: f32) -> vec4f {
    let alpha = mix(a.a, b.a, amount);
    return vec4f(mix(a.rgb, b.rgb, amount * b.a / max(alpha, 1e-6)), alpha);
}

// `steps` are the changes in `uv` to the next pixel right and down.
fn pattern(first: vec4f, second: vec4f, n: vec4f, uv: vec3f, steps: vec4f) -> vec4f {
    let per_pixel = max(abs(steps.xy), abs(steps.zw));
    var color = first;
    let aside = abs(uv.y - 0.5);
    @if(TEXTURED) {
        let at = vec2f(uv.x * n.x, 1.0 - uv.y * n.y);
        @if(ON_GROUND) let texel = textureSampleGrad(picture, picture_sampler, at, 0.7 * steps.xy * n.xy, 0.7 * steps.zw * n.xy);
        @if(!ON_GROUND) let texel = textureSampleBias(picture, picture_sampler, at, -0.5);
        color *= vec4f(texel.rgb / max(texel.a, 1e-6), texel.a);
    }
    @if(GRID) {
        let cells = uv.xy * n.xy - second.xy;
        let pixels = abs(cells - round(cells)) / max(per_pixel * n.xy, vec2f(1e-9));
        let solid = n.zw * frame.pixel_ratio - 1.0;
        let open = smoothstep(solid, solid + 1.2, pixels);
        color.a *= mix(1.0, second.a, min(open.x, open.y));
    }
    @if(STRIPES) {
        let sides = alternate((uv.xy - n.y) * n.x, per_pixel * n.x);
        color = between(first, second, 0.5 - 0.5 * mix(sides.x, sides.y, n.z));
    }
    @if(CHECKERS) {
        let sides = alternate(uv.xy * n.xy, per_pixel * n.xy);
        color = between(first, second, 0.5 - 0.5 * sides.x * sides.y);
    }
    @if(DASHES) {
        let bit = u32(fract(-uv.z / (n.x * frame.pixel_ratio)) * 16.0) & 15u;
        color = select(second, first, ((u32(n.y) >> bit) & 1u) == 1u);
    }
    @if(ARROW) {
        let from_tip = uv.z / (10.0 * frame.pixel_ratio);
        color.a *= edge(select(0.15, 0.5 * from_tip, from_tip < 1.0) - aside, per_pixel.y);
    }
    @if(GLOW) {
        var glow = n.x / max(aside, 1e-4) - 2.0 * n.x;
        glow *= select(min(1.0, 2.0 * n.y / max(1.0 - uv.x, 1e-4) - 2.0 * n.y), 1.0, n.y >= 1.0);
        color = vec4f(saturate(first.rgb + max(glow - 1.0, 0.0)), first.a * saturate(glow));
    }
    @if(BORDERED) {
        color = between(first, second, edge(aside - n.x / 2.0, per_pixel.y));
    }
    return color;
}
