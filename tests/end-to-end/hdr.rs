//! HDR, exposure and tone mappers.

use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::*;

fn shown(linear: f64) -> [u8; 4] {
    grey((linear.min(1.0).powf(1.0 / 2.2) * 255.0).round() as u8)
}

#[tokio::test]
async fn each_tone_mapper_follows_its_curve_for_every_kind_of_object() {
    let service = Service::start();
    let objects = json!({
        "sheet": sheet([-50, 30], 0.0, "#808080"),
        "model": service.model(&card([0, 30], 10, [55, 55, 55, 255])),
        "point": {"type": "point", "position": at([50, 30]), "color": "#808080"},
        "line": {"type": "polyline", "positions": [at([-60, -30]), at([-40, -30])], "width": 6, "color": "#808080"},
        "zone": {"type": "rectangle", "coordinates": edges([[-10, -40], [10, -20]]), "color": "#808080"},
    });
    let model = f64::from(color_at(&service.picture(from_above(objects.clone())).await, [0, 30])[0]);
    let hable = |x: f64| (x * (0.22 * x + 0.1 * 0.3) + 0.2 * 0.01) / (x * (0.22 * x + 0.3) + 0.2 * 0.3) - 0.01 / 0.3;
    let curves: [(&str, &dyn Fn(f64) -> f64); 5] = [
        ("pbrNeutral", &|x| {
            if x < 0.8 {
                x - if x < 0.08 { x - 6.25 * x * x } else { 0.04 }
            } else {
                1.0 - 0.24 * 0.24 / (x - 0.04 + 0.24 - 0.76)
            }
        }),
        ("aces", &|x| (x * (x + 0.065) - 0.0001) / (x * (0.985 * x + 0.433) + 0.238)),
        ("filmic", &|x| hable(x) / hable(11.2)),
        ("reinhard", &|x| x / (1.0 + x)),
        ("modifiedReinhard", &|x| x),
    ];
    for ((name, curve), exposure) in curves.into_iter().zip([1.0, 2.0, 3.0, 4.0, 0.5]) {
        let hdr = json!({"hdr": {"toneMapper": name, "exposure": exposure}, "antialias": if exposure > 2.0 { "msaa4" } else { "none" }});
        let picture = service.picture(merged(from_above(objects.clone()), hdr)).await;
        let of = |level: f64| shown(curve((level / 255.0).powf(2.2) * exposure));
        assert_spots(&picture, &[[-50, 30], [50, 30], [-50, -30], [0, -30]].map(|spot| (spot, of(128.0))));
        assert_spots(&picture, &[([0, 30], of(model)), ([0, 0], of(255.0))]);
    }
}

#[tokio::test]
async fn it_blends_light_and_keeps_a_clear_background() {
    let service = Service::start();
    let scene: Value = merged(
        from_above(json!({"it": sheet([0, 0], 0.0, "#00000080")})),
        json!({"hdr": {"toneMapper": "modifiedReinhard"}}),
    );
    assert_spots(&service.picture(scene.clone()).await, &[([0, 0], shown(0.5))]);
    let alone =
        json!({"globe": {"show": false}, "background": "transparent", "objects": {"it": {"color": "#ff800080"}}});
    assert_spots(&service.picture(merged(scene, alone)).await, &[([0, 0], [255, 128, 0, 128]), ([50, 0], [0; 4])]);
}
