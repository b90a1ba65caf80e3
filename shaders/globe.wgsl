// A tile of the globe.
// Its placement: `a` scales and moves its uv into its skin; `b` is its centre in ECEF, and where `bent` reads.

import package::common::frame::{frame, Placement, to_offset, face_of, light_tint};
import package::common::color::working;
import package::common::shadow::shadow;
import package::common::touch::{Touch, touch};
import package::common::air::{fog, haze};
import package::common::bend::bent;

@if(TEXTURED) @group(1) @binding(0) var skin: texture_2d<f32>;
@if(TEXTURED) @group(1) @binding(1) var skin_sampler: sampler;

struct Vertex {
    @if(!FLAT || DAY_AND_NIGHT) @location(0) offset: vec3f,
    @if(FLAT || MERCATOR || ROLLED || TEXTURED) @location(1) uvh: vec3f,
    @if(SLOPES) @location(2) normal: vec4f,
}

struct Between {
    @builtin(position) clip: vec4f,
    @if(TEXTURED) @location(0) uv: vec2f,
    @if(SLOPES || DAY_AND_NIGHT) @location(1) sunward: f32,
    @if(FOG || HAZE) @location(2) air: vec4f,
    @if(IDS) @location(3) @interpolate(flat) draw: u32,
    @if(IDS || SHADOWED) @location(4) offset: vec3f,
}

@vertex
fn vertex(in: Vertex, placement: Placement) -> Between {
    @if(MERCATOR || ROLLED) let local = bent(in.uvh, u32(placement.b.w));
    @if(FLAT && !MERCATOR && !ROLLED) let local = in.uvh;
    @if(!FLAT && !MERCATOR && !ROLLED) let local = in.offset;
    let offset = to_offset(placement, vec4f(local, 1.0));
    var out: Between;
    out.clip = frame.clip_from_offset * vec4f(offset, 1.0);
    @if(TEXTURED) {
        let window = placement.a;
        out.uv = in.uvh.xy * window.xy + window.zw;
    }
    @if(SLOPES) {
        out.sunward = dot(normalize(in.normal.xyz), frame.ecef_sun);
    }
    @if(DAY_AND_NIGHT) {
        out.sunward = dot(normalize(placement.b.xyz + in.offset), frame.ecef_sun);
    }
    @if(FOG) {
        out.air = fog(offset);
    }
    @if(HAZE) {
        let air = haze(offset);
        var ground = 1.0;
        @if(SUNLIT) {
            ground = mix(saturate(dot(normalize(frame.eye + offset), frame.ecef_sun)), 1.0, frame.night_clarity);
        }
        out.air = vec4f(air.rgb * mix(1.0, 0.5 + saturate(1.0 - air.w), ground), ground);
    }
    @if(IDS) { out.draw = u32(placement.c.w); }
    @if(IDS || SHADOWED) { out.offset = offset; }
    return out;
}

@if(!IDS) @fragment
fn fragment(in: Between) -> @location(0) vec4f {
    // Half a level sharper than the ideal: one sample cannot follow a slanted footprint, and would blur it.
    @if(TEXTURED) var color = textureSampleBias(skin, skin_sampler, in.uv, -0.5).rgb;
    @if(!TEXTURED) var color = frame.globe_color;
    color = working(color);
    @if(SLOPES || DAY_AND_NIGHT) { color *= light_tint(); }
    @if(SLOPES) {
        color *= clamp(in.sunward * 0.9 + 0.3, 0.3, 1.0);
    }
    @if(DAY_AND_NIGHT) {
        color *= mix(1.0, clamp(in.sunward * 5.0 + 0.3, 0.3, 1.0), frame.remoteness);
    }
    @if(SHADOWED && SLOPES) { color *= shadow(in.offset, face_of(in.offset), in.sunward / 0.3); }
    @if(SHADOWED && !SLOPES) { color *= shadow(in.offset, face_of(in.offset), 1.0); }
    @if(FOG) {
        color = color * in.air.w + in.air.rgb;
    }
    @if(HAZE) {
        let hazy = color * in.air.w + in.air.rgb;
        // As in CesiumJS, which makes up for what tone mapping will wash out.
        @if(HDR) let shown = max(mix(vec3f(dot(hazy, vec3f(0.2125, 0.7154, 0.0721))), hazy, 1.6), vec3f(0.0));
        @if(!HDR) let shown = 1.0 - exp(-2.0 * hazy);
        color = mix(color, shown, frame.remoteness);
    }
    return vec4f(color, 1.0);
}

@if(IDS) @fragment
fn fragment(in: Between) -> Touch {
    return touch(in.draw, 0u, in.offset, face_of(in.offset), vec3f(0.0));
}
