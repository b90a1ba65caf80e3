//! glTF's textures, and the extensions of its materials.

use std::f64::consts::FRAC_PI_2;

use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};

use crate::support::asset::{Asset, UVS};
use crate::support::fixtures::{png, solid};
use crate::support::service::Service;
use crate::support::stage::*;
use crate::support::*;

const QUARTERS: [Spot; 4] = [[-15, 15], [15, 15], [-15, -15], [15, -15]];

fn unlit_with(texture: Value) -> Value {
    json!({"pbrMetallicRoughness": {"baseColorTexture": texture}, "extensions": {"KHR_materials_unlit": {}}})
}

fn quartered(colors: [[u8; 4]; 4]) -> Vec<u8> {
    png(2, |x, y| colors[(x + 2 * y) as usize])
}

#[tokio::test]
async fn ktx2_and_webp_take_the_place_of_the_fallback() {
    let service = Service::start();
    let mut webp = std::io::Cursor::new(Vec::new());
    RgbaImage::from_pixel(4, 4, [9, 99, 199, 255].into()).write_to(&mut webp, ImageFormat::WebP).unwrap();
    let (basis, orange) = ("KHR_texture_basisu", [255, 132, 0, 255]);
    for (extension, file, expected) in [
        (basis, ktx::uastc([10, 200, 90, 255], false), Some([10, 200, 90, 255])),
        (basis, ktx::uastc([0, 0, 255, 128], true), Some([127, 127, 255, 255])),
        (basis, ktx::etc1s(orange), Some(orange)),
        ("EXT_texture_webp", webp.into_inner(), Some([9, 99, 199, 255])),
        (basis, ktx::uastc(RED, false)[..170].into(), None),
    ] {
        let mut asset = Asset::default();
        let (fallback, source) = (asset.add("images", json!({"uri": "absent.png"})), asset.image(&file));
        asset.add("textures", json!({"source": fallback, "extensions": {extension: {"source": source}}}));
        let square = asset.square([0, 0], 30, merged(unlit_with(json!({"index": 0})), json!({"alphaMode": "BLEND"})));
        asset.show(square, json!({}));
        let reply = service.render(staged(&service.model(&asset))).await;
        match expected {
            Some(color) => assert_extent(&reply.picture(), color, [-30, -30, 30, 30]),
            None => reply.assert_problem(422, &["images[1]", "KTX2"]),
        }
    }
}

#[tokio::test]
async fn a_texture_with_no_image_is_left_out() {
    let service = Service::start();
    let mut asset = Asset::default();
    asset.add("textures", json!({"extensions": {"ACME_texture": {"source": 0}}}));
    let material =
        merged(unlit_with(json!({"index": 0})), json!({"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}));
    let square = asset.square([0, 0], 30, material);
    asset.show(square, json!({}));
    assert_spots(&service.show(&service.model(&asset), json!({})).await, &[([0, 0], RED)]);
}

#[tokio::test]
async fn textures_wrap_as_their_sampler_says() {
    let service = Service::start();
    for (wrap, expected) in [(10497, [RED, GREEN]), (33648, [GREEN, RED]), (33071, [GREEN, GREEN])] {
        let mut asset = Asset::default();
        let beyond = json!({"KHR_texture_transform": {"offset": [1, 0]}});
        let texture = json!({"index": asset.texture(&quartered([RED, GREEN, BLUE, BLUE])), "extensions": beyond});
        asset.document["samplers"][0]["wrapS"] = wrap.into();
        let square = asset.square([0, 0], 30, unlit_with(texture));
        asset.show(square, json!({}));
        assert_spots(
            &service.show(&service.model(&asset), json!({})).await,
            &[(QUARTERS[0], expected[0]), (QUARTERS[1], expected[1])],
        );
    }
}

/// The example of `KHR_texture_transform`: the lower left quarter of an image, turned clockwise.
fn turned(asset: &mut Asset, colors: [[u8; 4]; 4]) -> Value {
    let image = png(4, |x, y| if x < 2 && y >= 2 { colors[(x + 2 * (y - 2)) as usize] } else { WHITE });
    let transform = json!({"offset": [0, 1], "rotation": FRAC_PI_2, "scale": [0.5, 0.5]});
    json!({"index": asset.texture(&image), "extensions": {"KHR_texture_transform": transform}})
}

#[tokio::test]
async fn each_map_has_its_own_coordinates_and_transform() {
    let service = Service::start();
    let mut asset = Asset::default();
    let material = unlit_with(turned(&mut asset, [RED, GREEN, BLUE, BLACK]));
    let square = asset.square([0, 0], 30, material);
    asset.show(square, json!({}));
    let picture = service.show(&service.model(&asset), json!({})).await;
    assert_spots(&picture, &Vec::from_iter(QUARTERS.into_iter().zip([BLUE, RED, BLACK, GREEN])));

    // Green, from the base colour, lands in the north-east. Red, which glows, lands in the south-west.
    for by_transform in [false, true] {
        let mut asset = Asset::default();
        let base = turned(&mut asset, [GREEN, BLACK, BLACK, BLACK]);
        let glow = json!({"index": asset.texture(&quartered([RED, BLACK, BLACK, BLACK]))});
        let set = json!({"texCoord": 2});
        let glow = merged(glow, if by_transform { json!({"extensions": {"KHR_texture_transform": set}}) } else { set });
        let material = json!({"pbrMetallicRoughness": {"baseColorTexture": base, "metallicFactor": 0}, "emissiveTexture": glow, "emissiveFactor": [1, 1, 1]});
        let attributes = json!({"TEXCOORD_1": asset.vectors(&UVS), "TEXCOORD_2": asset.fractions(&[[0u16, 0], [65535, 0], [65535, 65535], [0, 65535]])});
        let square = merged(asset.square([0, 0], 30, material), json!({"attributes": attributes}));
        asset.show(square, json!({}));
        let picture = service.show(&service.model(&asset), json!({})).await;
        let bright = QUARTERS.map(|spot| [0, 1].map(|channel| color_at(&picture, spot)[channel] > 150));
        assert_eq!(bright, [[false, false], [false, true], [true, false], [false, false]]);
    }
}

/// A wide floor at the equinox's noon, seen southwards so that the sun's reflection is in the middle. Its texture 0
/// is white and 1 is clear black.
async fn sunlit(service: &Service, material: Value, has_tangents: bool) -> RgbaImage {
    let mut asset = Asset::default();
    asset.texture(&solid(WHITE));
    asset.texture(&solid([0; 4]));
    let mut floor = asset.square([0, 0], 900, material);
    if has_tangents {
        floor["attributes"]["TANGENT"] = asset.vectors(&[[1f32, 0.0, 0.0, 1.0]; 4]).into();
    }
    asset.show(floor, json!({}));
    let camera = json!({"position": null, "target": STAGE, "range": 100, "heading": 180, "pitch": STAGE[1] - 90.0});
    service
        .picture(merged(staged(&service.model(&asset)), json!({"time": "2025-03-20T11:33:00Z", "camera": camera})))
        .await
}

fn black(roughness: f64, extensions: Value) -> Value {
    json!({"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1], "metallicFactor": 0, "roughnessFactor": roughness}, "extensions": extensions})
}

/// In the sun's reflection, and well away from it.
async fn glint(service: &Service, material: Value) -> [[u8; 4]; 2] {
    let picture = sunlit(service, material, false).await;
    [[0, 0], [75, -55]].map(|spot| color_at(&picture, spot))
}

#[tokio::test]
async fn specular_weighs_and_colours_a_dielectrics_reflection() {
    let service = Service::start();
    let with =
        async |extension: Value| glint(&service, black(0.3, json!({"KHR_materials_specular": extension}))).await[0];
    let usual = glint(&service, black(0.3, json!({}))).await[0];
    assert!(usual[1] > 200, "{usual:?}");
    assert_eq!(with(json!({"specularTexture": {"index": 0}, "specularColorTexture": {"index": 0}})).await, usual);
    assert_eq!(with(json!({"specularFactor": 0})).await, BLACK);
    assert_eq!(with(json!({"specularTexture": {"index": 1}})).await, BLACK);
    assert!((40..usual[1] - 40).contains(&with(json!({"specularFactor": 0.2})).await[1]));
    let red = with(json!({"specularColorFactor": [1, 0, 0]})).await;
    assert!(red[0] > 200 && red[1] < red[0] - 80, "{red:?}");
    assert!(with(json!({"specularColorTexture": {"index": 1}})).await[0] < usual[0] - 80);
}

#[tokio::test]
async fn a_clear_coat_adds_a_sharp_reflection_to_a_rough_surface() {
    let service = Service::start();
    let with = async |members: Value| {
        let coat = merged(json!({"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.3}), members);
        glint(&service, black(1.0, json!({"KHR_materials_clearcoat": coat}))).await.map(|color| color[1])
    };
    let (bare, coated) = (glint(&service, black(1.0, json!({}))).await.map(|color| color[1]), with(json!({})).await);
    assert!(bare[0] < 80 && coated[0] > 200 && coated[1] < 100, "{bare:?}, {coated:?}");
    assert_eq!(with(json!({"clearcoatTexture": {"index": 1}})).await, bare);
    assert_eq!(
        with(json!({"clearcoatTexture": {"index": 0}, "clearcoatRoughnessTexture": {"index": 0}})).await,
        coated
    );
    assert!(with(json!({"clearcoatRoughnessFactor": 0.9})).await[0] < 110);
    assert!(
        with(json!({"clearcoatNormalTexture": {"index": 0}})).await[0] < 150,
        "a coat that leans reflects the sun elsewhere"
    );
}

#[tokio::test]
async fn specular_glossiness_matches_the_metal_or_dielectric_that_it_describes() {
    let service = Service::start();
    let glossy = |members: Value| json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": members}});
    let usual = |color: [f64; 4], metallic: u8, roughness: f64| json!({"pbrMetallicRoughness": {"baseColorFactor": color, "metallicFactor": metallic, "roughnessFactor": roughness}});
    let gold = json!({"diffuseFactor": [0, 0, 0, 1], "specularFactor": [0.9, 0.5, 0.1], "glossinessFactor": 0.3});
    let paint = json!({"diffuseFactor": [0, 0.5, 0, 1], "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.4});
    for (members, equal) in [
        (gold.clone(), usual([0.9, 0.5, 0.1, 1.0], 1, 0.7)),
        (merged(gold.clone(), json!({"specularGlossinessTexture": {"index": 1}})), usual([0.0, 0.0, 0.0, 1.0], 1, 1.0)),
        (paint.clone(), usual([0.0, 0.48, 0.0, 1.0], 0, 0.6)),
        (merged(paint, json!({"diffuseTexture": {"index": 1}})), usual([0.0, 0.0, 0.0, 1.0], 0, 0.6)),
    ] {
        let (found, expected) = (glint(&service, glossy(members.clone())).await, glint(&service, equal).await);
        assert!(found.iter().zip(expected).all(|(&a, b)| is_near(a, b, 2)), "{members}: {found:?}, not {expected:?}");
    }
    let [r, g, b, _] = glint(&service, glossy(gold)).await[0];
    assert!(r > g && g > b + 40);
}

#[tokio::test]
async fn anisotropy_stretches_the_reflection_along_its_direction() {
    let service = Service::start();
    for has_tangents in [false, true] {
        // Looking south, east is to the left and north is down.
        let along = async |members: Value| {
            let grain = json!({"KHR_materials_anisotropy": merged(json!({"anisotropyStrength": 0.7}), members)});
            let material = json!({"pbrMetallicRoughness": {"baseColorFactor": [0.2, 0.2, 0.2, 1], "roughnessFactor": 0.2}, "extensions": grain});
            let picture = sunlit(&service, material, has_tangents).await;
            let [east, north_east, north, north_west] =
                [[-40, 0], [-25, -35], [0, -50], [25, -35]].map(|spot| color_at(&picture, spot)[0]);
            let brightest = [(east, 0), (north_east, 45), (north, 90), (north_west, 135)].into_iter().max().unwrap();
            brightest.1
        };
        for degrees in [0, 45, 90, 135] {
            assert_eq!(along(json!({"anisotropyRotation": f64::from(degrees).to_radians()})).await, degrees);
        }
        assert_eq!(along(json!({"anisotropyTexture": {"index": 0}})).await, 45);
        assert_eq!(along(json!({"anisotropyTexture": {"index": 0}, "anisotropyRotation": FRAC_PI_2})).await, 135);
    }
}

#[tokio::test]
async fn occlusion_dims_the_sky_and_a_map_can_make_metal_matt() {
    let service = Service::start();
    let matt = |members: Value| {
        merged(json!({"pbrMetallicRoughness": {"metallicFactor": 0, "baseColorFactor": [0.3, 0.3, 0.3, 1]}}), members)
    };
    let blue = async |members: Value| glint(&service, matt(members)).await[1][2];
    let (open, closed) = (blue(json!({})).await, blue(json!({"occlusionTexture": {"index": 1}})).await);
    let half = blue(json!({"occlusionTexture": {"index": 1, "strength": 0.5}})).await;
    assert!(closed > 60 && closed + 10 < half && half + 10 < open, "{closed}, {half}, {open}");
    let mapped =
        blue(json!({"pbrMetallicRoughness": {"metallicFactor": 1, "metallicRoughnessTexture": {"index": 1}}})).await;
    assert_eq!(mapped, blue(json!({"pbrMetallicRoughness": {"roughnessFactor": 0}})).await);
}

#[tokio::test]
async fn a_mirrored_normal_map_leans_the_mirrored_way() {
    let service = Service::start();
    for has_tangents in [false, true] {
        let mut asset = Asset::default();
        let leans_north = json!({"index": asset.texture(&solid([128, 218, 218, 255]))});
        let mut square = asset.square(
            [0, 0],
            10,
            json!({"normalTexture": leans_north, "pbrMetallicRoughness": {"metallicFactor": 0}}),
        );
        if has_tangents {
            square["attributes"]["TANGENT"] = asset.vectors(&[[1f32, 0.0, 0.0, 1.0]; 4]).into();
        }
        for (x, scale) in [(-30, [1, 1, 1]), (0, [-1, 1, 1]), (30, [1, -1, 1])] {
            asset.show(square.clone(), json!({"translation": [x, 0, 0], "scale": scale}));
        }
        let picture =
            service.picture(merged(staged(&service.model(&asset)), json!({"time": "2025-03-20T11:33:00Z"}))).await;
        assert_eq!([-30, 0, 30].map(|x| color_at(&picture, [x, 0])[1] > 180), [false, false, true], "{has_tangents}");
    }
}

#[tokio::test]
async fn materials_from_before_pbr_become_matt() {
    let service = Service::start();
    let technique = |values: Value| json!({"KHR_techniques_webgl": {"technique": 0, "values": values}});
    let common = |members: Value| json!({"KHR_materials_common": members});
    let matt = |color: [u8; 4]| json!({"pbrMetallicRoughness": {"baseColorFactor": color, "metallicFactor": 0}});
    for (extensions, equal) in [
        (technique(json!({"u_diffuse": [1, 0, 0, 1], "u_shininess": 9})), matt([1, 0, 0, 1])),
        (technique(json!({"u_diffuse": {"index": 1}})), matt([0, 0, 0, 1])),
        (common(json!({"technique": "BLINN", "values": {"diffuse": [0, 1, 0, 1]}})), matt([0, 1, 0, 1])),
        (
            common(json!({"technique": "LAMBERT", "values": {"diffuse": {"index": 1}, "emission": [0, 0, 1, 1]}})),
            merged(matt([0, 0, 0, 1]), json!({"emissiveFactor": [0, 0, 1]})),
        ),
    ] {
        assert_eq!(
            glint(&service, json!({"extensions": extensions})).await,
            glint(&service, equal).await,
            "{extensions}"
        );
    }
    let constant = common(json!({"technique": "CONSTANT", "values": {"emission": [0, 0, 1, 1]}}));
    assert_eq!(glint(&service, json!({"extensions": constant})).await, [BLUE; 2]);
}
