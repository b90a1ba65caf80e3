// Order-independent translucency. Optical depths add up in any order; the nearest face is kept apart from the rest.
import package::common::frame::frame;
import package::common::depth::{metres, earlier_metres};

struct Layers {
    @location(0) front: vec4f,
    @location(1) behind: vec4f,
}

// `color` has straight alpha.
fn layers_of(color: vec4f, clip: vec4f) -> Layers {
    let weighed = vec4f(color.rgb, 1.0) * -log(1.0 - min(color.a, 0.998));
    let nearest = earlier_metres(clip.xy);
    let is_front = metres(clip.z) <= nearest + 0.5 * frame.pixel_size * mix(1.0, nearest, frame.perspective);
    let front = select(vec4f(0.0), weighed, is_front);
    return Layers(front, weighed - front);
}
