// Single scattering in an exponential atmosphere, after Nishita et al. (1993). The constants and the placing of
// samples are those that give CesiumJS's look. It is far too dear for each pixel: call it for vertices.

import package::common::frame::frame;
import package::common::color::exposed;

const THICKNESS = 111e3;
const RAYLEIGH = vec3f(5.5e-6, 13.0e-6, 28.4e-6);
const MIE = 21e-6;
// Of air and of haze.
const SCALE_HEIGHTS = vec2f(10e3, 3.2e3);
const GROUND_INTENSITY = 10.0;

// Strides along a line of sight, as fractions of it: from within the air a few that lengthen, from space many
// equal ones. Being constants, they let the loops unroll, which halves their cost on a CPU adapter.
@if(IN_AIR) const STRIDES = 4;
@if(IN_AIR) const LIGHT_STRIDES = 2;
@if(IN_AIR) const FIRST_STRIDE = 1.0 / 14.0;
@if(IN_AIR) const STRIDE_GROWTH = 1.0 / 20.0;
@if(!IN_AIR) const STRIDES = 16;
@if(!IN_AIR) const LIGHT_STRIDES = 4;
@if(!IN_AIR) const FIRST_STRIDE = 1.0 / 16.0;
@if(!IN_AIR) const STRIDE_GROWTH = 0.0;

// Light turned towards the eye, before the phase functions.
struct Scatter {
    rayleigh: vec3f,
    mie: vec3f,
    // Of what lies at the far end.
    transmittance: vec3f,
}

// Where a unit ray enters and leaves a sphere round the Earth's centre. The two are equal if it misses.
fn chord(origin: vec3f, direction: vec3f, radius: f32) -> vec2f {
    let closest = -dot(origin, direction);
    let miss = length(origin + direction * closest);
    let half = sqrt(max((radius - miss) * (radius + miss), 0.0));
    return vec2f(closest - half, closest + half);
}

fn densities(point: vec3f, floor: f32) -> vec2f {
    // The cap keeps rays through the Earth finite.
    return exp(min((floor - length(point)) / SCALE_HEIGHTS, vec2f(30.0)));
}

fn extinction(columns: vec2f) -> vec3f {
    return exp(-RAYLEIGH * columns.x - MIE * columns.y);
}

fn columns_to_light(point: vec3f, light: vec3f, floor: f32) -> vec2f {
    let stride = chord(point, light, floor + THICKNESS).y / f32(LIGHT_STRIDES);
    var sum = vec2f(0.0);
    for (var i = 0; i < LIGHT_STRIDES; i++) {
        sum += densities(point + light * ((f32(i) + 0.5) * stride), floor);
    }
    // Towards a light overhead, even the first sample is above the haze.
    @if(!SUNLIT) {
        sum.y = 0.0;
    }
    return sum * stride;
}

// Along `direction` from the eye for `reach` metres, in air that is densest at radius `floor`.
fn scatter(direction: vec3f, reach: f32, light: vec3f, floor: f32) -> Scatter {
    let shell = chord(frame.eye, direction, floor + THICKNESS);
    let start = max(shell.x, 0.0);
    let span = max(min(shell.y, reach) - start, 0.0);
    var columns = vec2f(0.0);
    var rayleigh = vec3f(0.0);
    var mie = vec3f(0.0);
    for (var stride = 0; stride < STRIDES; stride++) {
        let i = f32(stride);
        let point = frame.eye + direction * (start + span * (FIRST_STRIDE * (i + 1.0) + STRIDE_GROWTH * i * (i + 3.0) / 2.0));
        let amounts = densities(point, floor) * (span * (FIRST_STRIDE + STRIDE_GROWTH * i));
        columns += amounts;
        let arriving = extinction(columns + columns_to_light(point, light, floor));
        rayleigh += arriving * amounts.x;
        mie += arriving * amounts.y;
    }
    return Scatter(rayleigh * RAYLEIGH, mie * MIE, extinction(columns));
}

// Applies the Rayleigh and Cornette-Shanks phase functions for the cosine between the sight line and the light.
fn radiance(rayleigh: vec3f, mie: vec3f, cosine: f32) -> vec3f {
    const G = 0.9;
    const PI = 3.14159265;
    let spread = inverseSqrt(1.0 + G * G - 2.0 * G * cosine);
    let lobe = 2.0 * (1.0 - G * G) / (2.0 + G * G) * spread * spread * spread;
    return (rayleigh + mie * lobe) * (3.0 / (16.0 * PI) * (1.0 + cosine * cosine));
}

// The light added in front of the ground at an offset from the eye, and in w how much of the ground comes through.
// Unless the air is SUNLIT, it is noon everywhere.
fn haze(offset: vec3f) -> vec4f {
    let point = frame.eye + offset;
    let direction = normalize(offset);
    @if(SUNLIT) let light = frame.ecef_sun;
    @if(!SUNLIT) let light = normalize(point);
    let air = scatter(direction, length(offset), light, length(point));
    return vec4f(radiance(air.rayleigh, air.mie, dot(direction, light)) * GROUND_INTENSITY, length(air.transmittance));
}

// A fogged colour is `color * fog.w + fog.rgb`.
fn fog(offset: vec3f) -> vec4f {
    const SOFTNESS = 0.15;
    let depth = length(offset) * frame.fog_density;
    let clear = exp(-SOFTNESS * (1.0 + SOFTNESS) * depth * (depth + 1.0));
    var light = haze(offset).rgb;
    @if(SUNLIT) {
        light *= clamp(dot(normalize(frame.eye), frame.ecef_sun), 0.03, 1.0);
    }
    return vec4f(exposed(light) * (1.0 - clear), clear);
}
