// Colours are blended as stored, with a gamma of 2.2; with HDR they are linear, and tone-mapped at the end.

fn to_linear(color: vec3f) -> vec3f {
    return pow(color, vec3f(2.2));
}

fn to_gamma(color: vec3f) -> vec3f {
    return pow(max(color, vec3f(1e-8)), vec3f(1.0 / 2.2));
}

// From a colour as it is written to how it is blended.
fn working(color: vec3f) -> vec3f {
    @if(HDR) return to_linear(max(color, vec3f(0.0)));
    @if(!HDR) return color;
}

// The same, for premultiplied alpha.
fn working_over(color: vec4f) -> vec4f {
    @if(HDR) return vec4f(working(color.rgb / max(color.a, 1e-6)) * color.a, color.a);
    @if(!HDR) return color;
}

// From light to how it is blended.
fn exposed(light: vec3f) -> vec3f {
    @if(HDR) return light;
    @if(!HDR) return to_display(light);
}

// The Khronos PBR Neutral tone mapper, then gamma.
fn to_display(light: vec3f) -> vec3f {
    const KNEE = 0.76;
    const DESATURATION = 0.15;
    let least = min(min(min(light.r, light.g), light.b), 0.08);
    let lowered = light - least * (1.0 - 6.25 * least);
    let peak = max(max(max(lowered.r, lowered.g), lowered.b), KNEE);
    let squeezed = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let saturation = 1.0 / (1.0 + DESATURATION * (peak - squeezed));
    return to_gamma(squeezed * mix(vec3f(1.0), lowered / peak, saturation));
}
