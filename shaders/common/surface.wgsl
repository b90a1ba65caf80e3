// Metallic-roughness shading under the sun and the sky, as in appendix B of the glTF 2.0 specification.

const INVERSE_PI = 0.31830989;

// Colours are linear.
struct Surface {
    matt: vec3f,
    // What it reflects when seen square on, and how much of all its reflection counts.
    head_on: vec3f,
    weight: f32,
    roughness: f32,
    occlusion: f32,
    normal: vec3f,
    // With GRAIN, the direction in which it is rougher, and by how much.
    grain: vec4f,
}

struct Surroundings {
    sun: vec3f,
    // Of the sun, times its intensity.
    color: vec3f,
    up: vec3f,
}

fn fifth_power(x: f32) -> f32 {
    let square = x * x;
    return square * square * x;
}

// The light on a matt surface, by how far up it faces. Fitted to CesiumJS's, which does not change with the hour.
fn sky_irradiance(upward: f32) -> vec3f {
    return vec3f(0.111, 0.142, 0.173) + upward * (vec3f(0.087, 0.107, 0.15) + upward * vec3f(0.045, 0.04, 0.045));
}

// What a reflection sees, fitted likewise: ground below, and a sky that is brightest at the horizon and overhead.
fn sky_radiance(upward: f32, roughness: f32) -> vec3f {
    const GROUND = vec3f(0.28, 0.285, 0.175);
    let low = fifth_power(1.0 - max(upward, 0.0));
    let high = fifth_power(upward * upward);
    let sky = vec3f(0.16, 0.27, 0.44) + low * vec3f(0.1, 0.45, 0.6) + 0.7 * (low * low + high);
    let blurred = vec3f(0.34, 0.4, 0.43) + upward * (vec3f(0.045, 0.08, 0.19) - upward * vec3f(0.01, 0.03, 0.05));
    // A sharp horizon would draw a line across every wall.
    let above = saturate(0.5 + upward / (0.04 + 0.5 * roughness));
    return mix(mix(GROUND, sky, above), blurred, saturate(roughness * 2.8));
}

// Karis's fit to the split-sum integral ("Physically Based Shading on Mobile", 2014): a scale and a bias.
fn environment_brdf(roughness: f32, facing: f32) -> vec2f {
    let r = roughness * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    return vec2f(-1.04, 1.04) * (min(r.x * r.x, exp2(-9.28 * facing)) * r.x + r.y) + r.zw;
}

// GGX with Smith's masking, times π.
fn gloss(surface: Surface, around: Surroundings, to_eye: vec3f, halfway: vec3f, facing: f32, lit: f32) -> f32 {
    let alpha = surface.roughness * surface.roughness;
    let aligned = saturate(dot(surface.normal, halfway));
    @if(!GRAIN) {
        let alpha2 = alpha * alpha;
        let peak = aligned * aligned * (alpha2 - 1.0) + 1.0;
        let masking = lit * sqrt(mix(facing * facing, 1.0, alpha2)) + facing * sqrt(mix(lit * lit, 1.0, alpha2));
        return 0.5 * alpha2 / max(peak * peak * masking, 1e-12);
    }
    // As in KHR_materials_anisotropy.
    @if(GRAIN) {
        let alphas = max(vec2f(mix(alpha, 1.0, surface.grain.w * surface.grain.w), alpha), vec2f(1e-3));
        let sideways = mat2x3f(surface.grain.xyz, cross(surface.normal, surface.grain.xyz));
        let slope = halfway * sideways / alphas;
        let peak = select(dot(slope, slope), (1.0 - aligned * aligned) / (alphas.y * alphas.y), surface.grain.w == 0.0) + aligned * aligned;
        let masking = lit * length(vec3f(to_eye * sideways * alphas, facing)) + facing * length(vec3f(around.sun * sideways * alphas, lit));
        return 0.5 / max(alphas.x * alphas.y * peak * peak * masking, 1e-12);
    }
}

fn shade(surface: Surface, around: Surroundings, to_eye: vec3f) -> vec3f {
    let facing = saturate(dot(surface.normal, to_eye));
    let lit = saturate(dot(surface.normal, around.sun));
    let halfway = normalize(to_eye + around.sun);
    let fresnel = mix(surface.head_on, vec3f(1.0), fifth_power(1.0 - saturate(dot(to_eye, halfway)))) * surface.weight;
    let direct = mix(surface.matt, vec3f(gloss(surface, around, to_eye, halfway, facing, lit)), fresnel) * around.color * (lit * INVERSE_PI);

    var normal = surface.normal;
    @if(GRAIN) {
        // Grooves stretch a reflection as if the surface were bent towards the eye.
        let across = cross(surface.normal, surface.grain.xyz);
        let plain = 1.0 - surface.grain.w * (1.0 - surface.roughness);
        normal = normalize(mix(cross(cross(across, to_eye), across), normal, plain * plain * plain * plain + 1e-6));
    }
    let brdf = environment_brdf(surface.roughness, facing);
    let mirrored = (surface.head_on * brdf.x + brdf.y) * surface.weight;
    let reflected = sky_radiance(dot(reflect(-to_eye, normal), around.up), surface.roughness);
    let ambient = mix(surface.matt * sky_irradiance(dot(surface.normal, around.up)), reflected, mirrored);
    return direct + ambient * surface.occlusion;
}

// `light` under a clear coat, as in KHR_materials_clearcoat.
fn coated(light: vec3f, coat: Surface, around: Surroundings, to_eye: vec3f) -> vec3f {
    let fresnel = mix(0.04, 1.0, fifth_power(1.0 - saturate(dot(coat.normal, to_eye))));
    return light * (1.0 - coat.weight * fresnel) + shade(coat, around, to_eye);
}
