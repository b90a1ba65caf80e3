// Draws points without the rasteriser, which takes several times as long over things so small. Each pixel, or each
// sample, keeps the greatest of the 64-bit words that reach it: a depth above a colour.

import package::common::frame::frame;

// One run of points, for a row of workgroups. scatter.rs has the same counts.
struct Batch {
    placement: array<vec4f, 6>,
    first_word: u32,
    stride: u32,
    first_point: u32,
    count: u32,
    padding: vec4u,
}

@group(3) @binding(0) var<uniform> batches: array<Batch, 512>;
@group(3) @binding(1) var<storage> words: array<u32>;
@group(3) @binding(2) var<storage, read_write> heap: array<atomic<u64>>;

// The standard four, from the middle of a pixel.
const SAMPLES = array(vec2f(-0.125, -0.375), vec2f(0.375, -0.125), vec2f(-0.375, 0.125), vec2f(0.125, 0.375));

fn reach(pixel: vec2i, sample: i32, word: u64) {
    @if(SAMPLED) atomicMax(&heap[4 * (pixel.y * i32(frame.size.x) + pixel.x) + sample], word);
    @if(!SAMPLED) atomicMax(&heap[pixel.y * i32(frame.size.x) + pixel.x], word);
}

fn cover(center: vec2f, size: f32, sample: i32, word: u64) {
    @if(WIDE) {
        let first = vec2i(max(ceil(center - 0.5 * size - 0.5), vec2f(0.0)));
        let end = vec2i(min(ceil(center + 0.5 * size - 0.5), frame.size));
        // One loop, since a CPU adapter pays for each that it enters.
        var pixel = first;
        for (var left = max(end.x - first.x, 0) * max(end.y - first.y, 0); left > 0; left--) {
            reach(pixel, sample, word);
            pixel = select(pixel + vec2i(1, 0), vec2i(first.x, pixel.y + 1), pixel.x + 1 == end.x);
        }
    }
    @if(!WIDE) if all(center >= vec2f(0.0)) && all(center < frame.size) {
        reach(vec2i(center), sample, word);
    }
}

fn scatter(clip: vec4f, size: f32, color: vec4f) {
    let center = (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * frame.size;
    let word = (u64(bitcast<u32>(clip.z / clip.w)) << 32u) | u64(pack4x8unorm(color));
    if clip.z > 0.0 && clip.z <= clip.w && all(abs(center) < vec2f(1e6)) {
        @if(SAMPLED) {
            cover(center - SAMPLES[0], size, 0, word);
            cover(center - SAMPLES[1], size, 1, word);
            cover(center - SAMPLES[2], size, 2, word);
            cover(center - SAMPLES[3], size, 3, word);
        }
        @if(!SAMPLED) cover(center, size, 0, word);
    }
}
