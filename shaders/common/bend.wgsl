// Lays a tile of the globe on Web Mercator, or on a rolled map. All is measured from the tile's middle, by formulas
// that keep their digits however small the tile is. bend.rs has the layout of the numbers.

import package::common::frame::numbers;

// Up to a quarter turn. The built-in one may be off by more than a small angle's whole sine.
fn sine(x: f32) -> f32 {
    let s = x * x;
    return x * (1.0 - s / 6.0 * (1.0 - s / 20.0 * (1.0 - s / 42.0 * (1.0 - s / 72.0 * (1.0 - s / 110.0)))));
}

// The sine, and one less the cosine.
fn turn(angle: f32) -> vec2f {
    let half = sine(angle / 2.0);
    return vec2f(sine(angle), 2.0 * half * half);
}

// What a step in latitude adds to the sine and the cosine of that latitude.
fn stepped(start: vec2f, step: f32) -> vec2f {
    let by = turn(step);
    return vec2f(start.y, -start.x) * by.x - start * by.y;
}

fn mercator_step(start: vec2f, step: f32) -> f32 {
    let x = sine(step / 2.0) / (start.y + stepped(start, step / 2.0).y);
    let s = x * x;
    return 2.0 * select(atanh(x), x * (1.0 + s * (1.0 / 3.0 + s * (1.0 / 5.0 + s / 7.0))), s < 0.03);
}

// From where the tile's middle is at height 0.
fn bent(uvh: vec3f, at: u32) -> vec3f {
    let tile = numbers[at];
    let angles = (uvh.xy - 0.5) * tile.xy;
    var northing = angles.y;
    @if(MERCATOR) {
        let map = numbers[at + 1u];
        northing = mercator_step(map.xy, clamp(angles.y + tile.z, map.z, map.w));
    }
    @if(!ROLLED) return vec3f(angles.x * tile.w, northing * tile.w, uvh.z);
    @if(ROLLED) {
        let shares = numbers[at + 2u];
        let start = numbers[at + 3u].xy;
        let eccentricity_squared = numbers[at + 3u].z;
        let east = turn(angles.x * shares.z);
        let north = stepped(start, dot(shares.xy, vec2f(northing, angles.y)));
        let end = start + north;
        // The radius of the prime vertical at the middle, and how much longer it is here.
        let roots = sqrt(1.0 - eccentricity_squared * vec2f(start.x * start.x, end.x * end.x));
        let radius = shares.w / roots.x;
        let longer = radius * eccentricity_squared * north.x * (start.x + end.x) / (roots.y * (roots.x + roots.y));
        let rise = (radius * north + longer * end) * vec2f(1.0 - eccentricity_squared, 1.0) + uvh.z * end;
        let from_axis = radius * start.y + rise.y;
        return vec3f(rise.y - from_axis * east.y, from_axis * east.x, rise.x);
    }
}
