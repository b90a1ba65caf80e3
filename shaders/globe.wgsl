// A tile of the globe.
// Its placement: `a` scales and moves its uv into its skin; `b` is its centre in ECEF, and where `bent` reads; `c` says
// where among the numbers the globe's settings are, its own numbers, the clipping, and its id or cascade. Its own are:
//   0: its centre from where clipping measures; its skirts' depth. 1, 2: as `a`, for its skin by night and its water.
//   3: as `a`, into turns from the middle of the rectangle of translucency. 4: half that's size; a contour near it.

import package::common::frame::{frame, numbers, Placement, to_offset, to_eye, face_of, light_tint, metres_per_pixel};
import package::common::color::working;
import package::common::shadow::{in_light, map_settings, cascade_at, shadow_at};
import package::common::touch::{Touch, touch};
import package::common::air::{fog, haze};
import package::common::bend::bent;
import package::common::clipping::{clip, edged_at};
import package::common::depth::earlier;
import package::common::layers::{Layers, layers_of};
import package::globe::surface::{by_distance, ramped, contoured, glinting, seen_from_below};

@if(TEXTURED) @group(1) @binding(0) var skin: texture_2d<f32>;
@if(TEXTURED || NIGHT_SKIN || WATER) @group(1) @binding(1) var skin_sampler: sampler;
@if(NIGHT_SKIN) @group(1) @binding(2) var night_skin: texture_2d<f32>;
@if(WATER) @group(1) @binding(3) var water_mask: texture_2d<f32>;

// Half a level sharper than the ideal: one sample cannot follow a slanted footprint, and would blur it.
const SHARPENING = -0.5;

struct Vertex {
    @if(!FLAT || DAY_AND_NIGHT || EXAGGERATED || CLIPPED || NIGHT_SKIN || WATER || BY_SLOPE) @location(0) offset: vec3f,
    @if(FLAT || MERCATOR || ROLLED || TEXTURED || EXAGGERATED || NIGHT_SKIN || WATER || RAMP || CONTOURS || FRAMED)
    @location(1) uvh: vec3f,
    @if(SLOPES || BY_SLOPE) @location(2) normal: vec4f,
}

struct Between {
    @builtin(position) clip: vec4f,
    @if(TEXTURED && !BLURRED) @location(0) uv: vec2f,
    @if(TEXTURED && BLURRED) @location(0) paint: vec3f,
    @if(SLOPES || DAY_AND_NIGHT) @location(1) sunward: f32,
    @if(FOG || HAZE) @location(2) air: vec4f,
    @if(HAZE || DAY_AND_NIGHT) @location(16) @interpolate(flat) remoteness: f32,
    @if(IDS) @location(3) @interpolate(flat) draw: u32,
    @if(IDS || WATER || EDGED || TWO_SIDED || LAYERED) @location(4) offset: vec3f,
    // Where the settings and the clipping are.
    @if(RAMP || CONTOURS || CLIPPED || TWO_SIDED || LAYERED) @location(5) @interpolate(flat) at: vec2u,
    @if(CLIPPED) @location(6) ecef: vec3f,
    // In ECEF.
    @if(NIGHT_SKIN || WATER || BY_SLOPE) @location(7) up: vec3f,
    @if(NIGHT_SKIN) @location(8) night_uv: vec2f,
    @if(WATER) @location(9) water_uv: vec2f,
    // Its true height, and that counted in contours.
    @if(RAMP || CONTOURS) @location(10) heights: vec2f,
    // Its true normal or, if it is FACETED, its true place.
    @if(BY_SLOPE) @location(11) lie: vec3f,
    @if(FRAMED) @location(12) framing: vec4f,
    @if(SHADOWED && !IDS) @location(13) in_light: vec4f,
    @if(SHADOWED && !IDS) @location(14) @interpolate(flat) map_settings: vec4f,
    @if(SHADOWED && !IDS && ONE_CASCADE) @location(15) @interpolate(flat) cascade: vec4f,
}

@vertex
fn vertex(in: Vertex, placement: Placement) -> Between {
    let at = u32(placement.c.x);
    let own = u32(placement.c.y);
    @if(EXAGGERATED || NIGHT_SKIN || WATER || BY_SLOPE)
    let up = normalize((placement.b.xyz + in.offset) * vec3f(1.0, 1.0, numbers[at].z));
    // Skirts lean out beyond the tile.
    @if(EXAGGERATED || RAMP || CONTOURS) let drop = select(0.0, numbers[own].w, any(in.uvh.xy != saturate(in.uvh.xy)));
    var lift = vec4f(0.0);
    @if(EXAGGERATED) {
        // Skirts grow with the relief but never shrink, since the Earth's curve opens cracks too.
        let gain = numbers[at].x - 1.0;
        lift = vec4f(up, 1.0) * ((in.uvh.z - numbers[at].y) * gain + drop * min(gain, 0.0));
    }
    @if(MERCATOR || ROLLED) let local = bent(in.uvh + vec3f(0.0, 0.0, lift.w), u32(placement.b.w));
    @if(FLAT && !MERCATOR && !ROLLED) let local = in.uvh + vec3f(0.0, 0.0, lift.w);
    @if(!FLAT && !MERCATOR && !ROLLED) let local = in.offset + lift.xyz;
    let offset = to_offset(placement, vec4f(local, 1.0));
    var out: Between;
    out.clip = frame.clip_from_offset * vec4f(offset, 1.0);
    @if(SUNK) { out.clip.z *= 1e-15; }
    @if(TEXTURED && !BLURRED) { out.uv = windowed(in.uvh, placement.a); }
    @if(TEXTURED && BLURRED) { out.paint = textureSampleLevel(skin, skin_sampler, windowed(in.uvh, placement.a), 0.0).rgb; }
    @if(NIGHT_SKIN) { out.night_uv = windowed(in.uvh, numbers[own + 1u]); }
    @if(WATER) { out.water_uv = windowed(in.uvh, numbers[own + 2u]); }
    @if(FRAMED) { out.framing = vec4f(windowed(in.uvh, numbers[own + 3u]), numbers[own + 4u].xy); }
    @if(NIGHT_SKIN || WATER || BY_SLOPE) { out.up = up; }
    @if(RAMP || CONTOURS || CLIPPED || TWO_SIDED || LAYERED) { out.at = vec2u(at, u32(placement.c.z)); }
    @if(CLIPPED) { out.ecef = numbers[own].xyz + in.offset + lift.xyz; }
    @if(RAMP || CONTOURS) {
        let height = in.uvh.z + drop;
        out.heights = vec2f(height, (height - numbers[own + 4u].z) / numbers[at + 1u].x);
    }
    @if(BY_SLOPE && FACETED) { out.lie = in.offset; }
    @if(BY_SLOPE && !FACETED) { out.lie = in.normal.xyz; }
    @if(SLOPES) {
        var normal = in.normal.xyz;
        @if(EXAGGERATED) { normal = mix(up * dot(normal, up), normal, numbers[at].x) + 1e-6 * up; }
        out.sunward = dot(normalize(normal), frame.ecef_sun);
    }
    @if(DAY_AND_NIGHT) {
        out.sunward = dot(normalize(placement.b.xyz + in.offset), frame.ecef_sun);
    }
    @if(HAZE || DAY_AND_NIGHT) { out.remoteness = frame.remoteness; }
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
    // In a gully, a triangle's plane passes under its neighbour, which would leave specks of shadow along the crease.
    @if(SHADOWED && !IDS) {
        out.in_light = in_light(offset + to_eye(offset) * (frame.ground_lift * abs(metres_per_pixel(offset))));
        out.map_settings = map_settings();
        @if(ONE_CASCADE) { out.cascade = frame.cascades[u32(placement.c.w)]; }
    }
    @if(IDS) { out.draw = u32(placement.c.w); }
    @if(IDS || WATER || EDGED || TWO_SIDED || LAYERED) { out.offset = offset; }
    return out;
}

fn windowed(uvh: vec3f, window: vec4f) -> vec2f {
    return uvh.xy * window.xy + window.zw;
}

fn leave_out_cuts(in: Between) {
    @if(CLIPPED) if clip(in.at.y, in.ecef) < 0.0 { discard; }
    @if(VEIL) if textureLoad(earlier, vec2i(in.clip.xy), 0) > in.clip.z { discard; }
    @if(FRAMED) {
        let is_within = all(abs(in.framing.xy - vec2f(round(in.framing.x), 0.0)) <= in.framing.zw);
        @if(AROUND) if is_within { discard; }
        @if(!AROUND) if !is_within { discard; }
    }
}

// Before light and air.
fn paint_of(in: Between) -> vec3f {
    @if(TEXTURED && BLURRED) var color = in.paint;
    @if(TEXTURED && !BLURRED) var color = textureSampleBias(skin, skin_sampler, in.uv, SHARPENING).rgb;
    @if(!TEXTURED) var color = frame.globe_color;
    color = working(color);
    @if(NIGHT_SKIN || WATER || BY_SLOPE) let up = normalize(in.up);
    @if(NIGHT_SKIN) {
        let night = working(textureSampleBias(night_skin, skin_sampler, in.night_uv, SHARPENING).rgb);
        color = mix(night, color, saturate(5.0 * dot(up, frame.ecef_sun)));
    }
    @if(WATER) {
        @if(FLAT || ROLLED) let normal = frame.up;
        @if(!FLAT && !ROLLED) let normal = up;
        let water = textureSample(water_mask, skin_sampler, in.water_uv).r;
        color = glinting(color, water, in.offset, normal, dot(up, frame.ecef_sun));
    }
    @if(RAMP && BY_SLOPE) {
        @if(FACETED) let normal = face_of(in.lie);
        @if(!FACETED) let normal = in.lie;
        color = ramped(color, in.at.x, degrees(atan2(length(cross(normal, up)), max(abs(dot(normal, up)), 1e-30))));
    }
    @if(RAMP && !BY_SLOPE) { color = ramped(color, in.at.x, in.heights.x); }
    @if(CONTOURS) { color = contoured(color, in.at.x, in.heights.y); }
    return color;
}

fn color_of(in: Between, is_top: bool) -> vec3f {
    var color = paint_of(in);
    @if(SLOPES || DAY_AND_NIGHT) { color *= light_tint(); }
    @if(SLOPES) {
        color *= clamp(in.sunward * 0.9 + 0.3, 0.3, 1.0);
    }
    @if(DAY_AND_NIGHT) {
        color *= mix(1.0, clamp(in.sunward * 5.0 + 0.3, 0.3, 1.0), in.remoteness);
    }
    @if(SHADOWED && !IDS) {
        @if(SLOPES) let facing = in.sunward / 0.3;
        @if(!SLOPES) let facing = 1.0;
        @if(ONE_CASCADE) let cascade = in.cascade;
        @if(!ONE_CASCADE) let cascade = cascade_at(in.in_light, in.map_settings);
        color *= shadow_at(in.in_light, face_of(in.in_light.xyz), facing, cascade, in.map_settings);
    }
    @if(CLIPPED && EDGED) { color = edged_at(color, in.at.y, in.ecef, metres_per_pixel(in.offset)); }
    @if(TWO_SIDED) let below = seen_from_below(color, in.at.x, length(in.offset));
    @if(FOG) {
        color = color * in.air.w + in.air.rgb;
    }
    @if(HAZE) {
        let hazy = color * in.air.w + in.air.rgb;
        // As in CesiumJS, which makes up for what tone mapping will wash out.
        @if(HDR) let shown = max(mix(vec3f(dot(hazy, vec3f(0.2125, 0.7154, 0.0721))), hazy, 1.6), vec3f(0.0));
        @if(!HDR) let shown = 1.0 - exp(-2.0 * hazy);
        color = mix(color, shown, in.remoteness);
    }
    @if(TWO_SIDED) { color = select(below, color, is_top); }
    leave_out_cuts(in);
    return color;
}

@if(!IDS && !LAYERED) @fragment
fn fragment(in: Between, @if(TWO_SIDED) @builtin(front_facing) is_top: bool) -> @location(0) vec4f {
    @if(!TWO_SIDED) let is_top = true;
    return vec4f(color_of(in, is_top), 1.0);
}

@if(!IDS && LAYERED) @fragment
fn fragment(in: Between, @builtin(front_facing) is_top: bool) -> Layers {
    var color = color_of(in, is_top);
    @if(!HDR) { color = min(color, vec3f(1.0)); }
    let alpha = by_distance(numbers[in.at.x + select(6u, 5u, is_top)], length(in.offset));
    return layers_of(vec4f(color, alpha), in.clip);
}

@if(IDS) @fragment
fn fragment(in: Between) -> Touch {
    let found = touch(in.draw, 0u, in.offset, face_of(in.offset), vec3f(0.0));
    leave_out_cuts(in);
    return found;
}
