// The sky, as rings round the nadir that crowd towards the horizon, where its colour changes fastest.
// The placement turns +z to the nadir. In `a`: the angles from the nadir of the lowest ring, the horizon
// and the highest ring, and the number of rings above the horizon. In `b`: the radius where the air is densest,
// how much the sky hides of what is behind it, and the number of rings below the horizon. In `c`: the wedge.

import package::common::frame::{frame, Placement, to_offset, clip_at_infinity};
import package::common::air::{chord, radiance, scatter};
import package::common::color::exposed;
import package::common::grid::{grid_point, on_sphere};

const SKY_INTENSITY = 50.0;
// Where a line of sight meets this sphere decides whether it sees day or night.
const DOME_RADIUS = 6.53e6;

struct Between {
    @builtin(position) clip: vec4f,
    @if(!SUNLIT) @location(0) color: vec4f,
    // The glare round the sun is finer than the mesh, so pixels apply the phase functions.
    @if(SUNLIT) @location(0) rayleigh: vec4f,
    @if(SUNLIT) @location(1) mie: vec3f,
    @if(SUNLIT) @location(2) direction: vec3f,
}

fn sky_color(rayleigh: vec3f, mie: vec3f, cosine: f32, cover: f32) -> vec4f {
    let color = exposed(radiance(rayleigh, mie, cosine) * SKY_INTENSITY);
    let alpha = mix(min(color.b, 1.0), 1.0, cover);
    return vec4f(color * alpha, alpha);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, placement: Placement) -> Between {
    let angles = placement.a;
    let air = placement.b;
    let point = grid_point(index, placement.c.xy);
    let ring = point.x - air.z;
    let climb = ring / select(air.z, angles.w, ring > 0.0);
    let angle = mix(angles.y, select(angles.x, angles.z, ring > 0.0), climb * climb);
    let direction = normalize(to_offset(placement, vec4f(on_sphere(angle, point.y), 0.0)));

    let reach = chord(frame.eye, direction, DOME_RADIUS).y;
    let dome = normalize(frame.eye + direction * reach);
    @if(SUNLIT) let light = frame.ecef_sun;
    @if(!SUNLIT) let light = dome;
    let light_in = scatter(direction, reach, light, air.x);

    var out: Between;
    out.clip = clip_at_infinity(direction);
    @if(SUNLIT) {
        out.rayleigh = vec4f(light_in.rayleigh, air.y * sqrt(saturate(dot(dome, light))));
        out.mie = light_in.mie;
        out.direction = direction;
    }
    @if(!SUNLIT) {
        out.color = sky_color(light_in.rayleigh, light_in.mie, dot(direction, light), air.y);
    }
    return out;
}

@fragment
fn fragment(in: Between) -> @location(0) vec4f {
    @if(SUNLIT) return sky_color(in.rayleigh.rgb, in.mie, dot(normalize(in.direction), frame.ecef_sun), in.rayleigh.w);
    @if(!SUNLIT) return in.color;
}
