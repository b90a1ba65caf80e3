// Ambient occlusion from the depth buffer: how far what lies nearby rises above a surface, weighed by its distance.
import package::common::frame::{frame, metres_per_pixel};
import package::common::depth::{earlier_depth, earlier_face, metres, offset_at};

const GOLDEN_ANGLE = 2.39996323;

// `settings` are the intensity, the bias, the length cap and the number of samples. `cell` turns the spiral of samples
// in a pattern that a small blur evens out.
fn openness(pixel: vec2f, cell: vec2f, settings: vec4f, farthest: f32) -> f32 {
    let own = earlier_depth(pixel);
    let offset = offset_at(pixel, metres(own));
    let face = earlier_face(pixel);
    let normal = face * inverseSqrt(max(dot(face, face), 1e-36));
    let spread = max(settings.z * sqrt(metres(own)), 1e-6);
    let reach = clamp(2.5 * spread / metres_per_pixel(offset), 2.0, farthest);
    let jitter = fract(dot(floor(cell), vec2f(0.7548777, 0.5698403)));
    let turn = mat2x2f(cos(GOLDEN_ANGLE), sin(GOLDEN_ANGLE), -sin(GOLDEN_ANGLE), cos(GOLDEN_ANGLE));
    var way = vec2f(cos(6.2831853 * jitter), sin(6.2831853 * jitter));
    var sum = 0.0;
    for (var i = 0.0; i < settings.w; i += 1.0) {
        let there = clamp(floor(pixel + way * (1.0 + reach * (i + jitter) / settings.w)), vec2f(0.0), frame.size - 1.0) + 0.5;
        let depth = earlier_depth(there);
        let step = offset_at(there, metres(max(depth, 1e-12))) - offset;
        let square = max(dot(step, step), 1e-12);
        let rise = dot(normal, step) * inverseSqrt(square);
        sum += select(0.0, rise * exp(-0.5 * square / (spread * spread)), rise > settings.y && depth > 0.0);
        way = turn * way;
    }
    // The bell's height times the length that each sample stands for.
    let occlusion = sum * 0.3989423 / spread * min(reach * metres_per_pixel(offset), 2.5 * spread) / settings.w;
    return select(1.0, pow(max(1.0 - occlusion, 1e-6), settings.x), own > 0.0);
}
