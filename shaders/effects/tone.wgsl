// Tone mappers, from linear light to the display's colours.
import package::common::color::{to_display, to_gamma};

// Hable's curve ("Uncharted 2: HDR Lighting", 2010), with the constants of his talk.
fn hable(x: vec3f) -> vec3f {
    return (x * (0.22 * x + 0.03) + 0.002) / (x * (0.22 * x + 0.3) + 0.06) - 1.0 / 30.0;
}

fn tone_mapped(light: vec3f) -> vec3f {
    var shown = to_display(light);
    // The rational fit to ACES that CesiumJS uses.
    @if(ACES) { shown = to_gamma((light * (light + 0.065) - 1e-4) / (light * (0.985 * light + 0.433) + 0.238)); }
    @if(FILMIC) { shown = to_gamma(hable(light) / hable(vec3f(11.2))); }
    @if(REINHARD) { shown = to_gamma(light / (1.0 + light)); }
    // Reinhard's with a white point of 1, as in CesiumJS, comes to this.
    @if(CLAMPED) { shown = to_gamma(light); }
    return min(shown, vec3f(1.0));
}
