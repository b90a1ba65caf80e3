//! Points, billboards and labels.

use serde_json::{Value, json};

use crate::support::fixtures::png;
use crate::support::service::{Service, position, request};
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::*;

const RED_SVG: &str =
    r#"<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><rect width="40" height="20" fill="red"/></svg>"#;

fn point(spot: Spot, color: &str, members: Value) -> Value {
    merged(json!({"type": "point", "position": at(spot), "pixelSize": 20, "color": color}), members)
}

#[tokio::test]
async fn a_point_is_a_disc_with_a_rim_in_every_view() {
    let service = Service::start();
    for scene in in_every_view(staged(&point([0, 0], "red", json!({"outlineWidth": 8, "outlineColor": "blue"})))) {
        assert_spots(
            &service.picture(scene.clone()).await,
            &[([0, 8], RED), ([14, 0], BLUE), ([0, 21], WHITE), ([15, 15], WHITE)],
        );
        let hits = service.hits(scene, &[[14, 0], [15, 15]]).await;
        assert!(hits[0]["object"] == "it" && hits[1]["object"].is_null(), "{hits:?}");
        assert!(earth::ecef(position(&hits[0])).distance(earth::ecef(STAGE)) < 0.1, "{hits:?}");
    }
}

#[tokio::test]
async fn a_billboard_is_sized_and_placed_as_it_says() {
    let service = Service::start();
    service.write("bar.svg", RED_SVG);
    let bar = json!({"type": "billboard", "position": STAGE, "url": "bar.svg"});
    // The camera is 139 m away.
    for (members, extent) in [
        (json!({}), [-20, -10, 20, 10]),
        (json!({"width": 80}), [-40, -20, 40, 20]),
        (json!({"width": 10, "height": 30, "scale": 2}), [-10, -30, 10, 30]),
        (json!({"rotation": 90}), [-10, -20, 10, 20]),
        (json!({"horizontalOrigin": "left", "verticalOrigin": "bottom"}), [0, 0, 40, 20]),
        (json!({"pixelOffset": [30, 20]}), [10, -30, 50, -10]),
        (json!({"pixelOffset": [30, 0], "pixelOffsetScaleByDistance": [1, 5, 100, 0.5]}), [-5, -10, 35, 10]),
        (json!({"scaleByDistance": [200, 2, 300, 1]}), [-40, -20, 40, 20]),
        (json!({"sizeInMeters": true, "position": above([0, 0], 69.7)}), [-40, -20, 40, 20]),
    ] {
        println!("{members}");
        assert_extent(&service.show(&bar, members).await, RED, extent);
    }
    assert_spots(
        &service.show(&bar, json!({"translucencyByDistance": [1, 1, 100, 0.5]})).await,
        &[([0, 0], over(RED, 0.5, WHITE))],
    );
    service.write("halves.png", png(40, |_, y| if y < 20 { WHITE } else { [0; 4] }));
    let scene = staged(&merged(bar.clone(), json!({"url": "halves.png", "color": "blue"})));
    assert_extent(&service.picture(scene.clone()).await, BLUE, [-20, 0, 20, 20]);
    assert_eq!(service.picked(scene, "object", &[[0, 10], [0, -10]]).await, json!(["it", null]));
    service
        .render(staged(&merged(bar, json!({"url": "absent.png"}))))
        .await
        .assert_problem(422, &["objects.it.url", "absent.png"]);
}

#[tokio::test]
async fn labels_are_drawn_in_each_script_and_stay_sharp() {
    let service = Service::start();
    for text in ["Zürich", "东京", "とうきょう", "القاهرة", "חיפה"] {
        let label = json!({"type": "label", "position": STAGE, "text": text, "font": "bold 26px sans-serif", "color": "red", "outlineWidth": 2, "outlineColor": "blue", "backgroundColor": "lime"});
        let mut shares = Vec::new();
        for ratio in [1, 3] {
            let picture = service
                .post("v1/render", &merged(request(staged(&label)), json!({"pixelRatio": ratio})))
                .await
                .picture();
            let counts = [RED, BLUE, GREEN, WHITE].map(|color| count(&picture, color));
            assert!(counts.iter().all(|&count| count > 20 * ratio * ratio), "{text}: {counts:?}");
            shares.push(1.0 - counts.iter().sum::<usize>() as f64 / (picture.len() / 4) as f64);
        }
        // Edges are a pixel wide at any ratio. Were it merely enlarged, they would keep their share.
        assert!(shares[1] < 0.5 * shares[0], "{text}: {shares:?}");
    }
}

#[tokio::test]
async fn markers_are_hidden_by_things_and_the_globe_but_not_by_the_ground_at_their_feet() {
    let service = Service::start();
    let in_front = json!({"disableDepthTestDistance": 1e9});
    for (members, color) in [(json!({}), BLUE), (in_front.clone(), RED)] {
        let scene =
            from_above(json!({"it": point([0, 0], "red", members.clone()), "roof": sheet([0, 0], 60.0, "blue")}));
        assert_spots(&service.picture(scene).await, &[([0, 0], color)]);
        let antipodes = point([0, 0], "red", merged(members, json!({"position": [180, 0, 0]})));
        let scene = plain(json!({"camera": {"position": [0, 0, 2e7]}, "objects": {"it": antipodes}}));
        assert_eq!(count(&service.picture(scene).await, RED), 0);
    }
    let standing = json!({"position": [STAGE[0], STAGE[1], 0]});
    let objects = json!({"a": point([0, 0], "red", merged(standing.clone(), json!({"pixelSize": 60}))), "b": point([0, 0], "blue", standing.clone())});
    let picture = service
        .picture(plain(
            json!({"camera": {"target": standing["position"], "range": 500, "pitch": -35}, "objects": objects}),
        ))
        .await;
    assert_spots(&picture, &[([0, -27], RED), ([0, 27], RED), ([0, 0], BLUE)]);
}

#[tokio::test]
async fn crowded_markers_give_way_or_become_one() {
    let service = Service::start();
    for (priority, winner, loser) in [(1, RED, BLUE), (-1, BLUE, RED)] {
        let objects = json!({
            "a": point([0, 0], "red", json!({"declutter": true, "priority": priority})),
            "b": point([12, 0], "blue", json!({"declutter": true})),
            "c": point([-50, 0], "lime", json!({"declutter": true, "priority": -9})),
        });
        let picture = service.picture(from_above(objects)).await;
        assert!(count(&picture, winner) > 200 && count(&picture, loser) == 0 && count(&picture, GREEN) > 200);
    }
    let member = |x| point([x, 0], "red", json!({"parent": "all", "pixelSize": 8}));
    let group = json!({"type": "group", "cluster": {"pixelRange": 30, "color": "blue"}});
    let scene =
        from_above(json!({"all": group, "a": member(-50), "b": member(-40), "c": member(-30), "d": member(50)}));
    assert_extent(&service.picture(scene.clone()).await, RED, [47, -3, 53, 3]);
    let hits = service.hits(scene, &[[-40, 0], [50, 0]]).await;
    assert!(
        hits[0]["object"] == "all" && hits[0]["properties"] == json!({"count": 3}) && hits[1]["object"] == "d",
        "{hits:?}"
    );
}

#[tokio::test]
async fn a_view_of_too_many_large_signs_is_refused() {
    let service = Service::start();
    service.write("bar.svg", RED_SVG);
    let poster =
        |i: u32| json!({"type": "billboard", "position": STAGE, "url": "bar.svg", "width": 2000, "height": 2000 - i});
    let objects = Value::from_iter((0..20).map(|i| (i.to_string(), poster(i))));
    service.render(from_above(objects)).await.assert_problem(422, &["objects.", "256 MiB"]);
}

#[tokio::test]
async fn a_soft_marker_blends_with_a_translucent_face_on_either_side() {
    let service = Service::start();
    let (glass, half) = (sheet([0, 0], 20.0, "#0000ff80"), 128.0 / 255.0);
    let dot = |spot, height, color| json!({"type": "point", "position": above(spot, height), "color": color});
    let objects = json!({
        "glass": glass,
        "before": dot([-10, 10], 30.0, "#ff000080"),
        "behind": dot([10, 10], 10.0, "#ff000080"),
        "solid": dot([-10, -10], 30.0, "red"),
        "roof": sheet([50, 0], 40.0, "lime"),
        "hidden": dot([50, 0], 30.0, "#ff000080"),
    });
    let picture = service.picture(from_above(objects)).await;
    let [before, behind] = [[RED, BLUE], [BLUE, RED]].map(|[top, under]| over(top, half, over(under, half, WHITE)));
    assert_spots(&picture, &[([-10, 10], before), ([10, 10], behind), ([-10, -10], RED), ([50, 0], GREEN)]);
}
