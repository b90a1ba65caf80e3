use serde_json::json;

use super::*;
use crate::{Document, Sent};

fn scene(objects: Value) -> Document {
    Document::new(json!({"objects": objects})).unwrap()
}

fn patch(document: &Document, objects: Value) -> Result<Document, Problem> {
    document.patched(json!({"objects": objects}))
}

fn point(longitude: impl Into<Value>) -> Value {
    json!({"type": "point", "position": [longitude.into(), 0]})
}

fn group(parent: impl Into<Value>) -> Value {
    json!({"type": "group", "parent": parent.into()})
}

fn changed(new: &Document, old: &Document) -> Vec<String> {
    new.scene().objects.changed_since(&old.scene().objects).map(|entry| entry.id.to_string()).collect()
}

#[test]
fn random_patches_change_just_what_they_name() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut expected: Value = (0..3000).map(|i| (i.to_string(), point(0))).collect();
    let mut document = scene(expected.clone());
    for _ in 0..200 {
        let count = 1 << random.u8(0..9);
        let any = |_| (random.u32(0..4000).to_string(), random.choice([Value::Null, point(0), point(1)]).unwrap());
        let changes: Map<_, _> = (0..count).map(any).collect();
        let differing = changes.iter().filter(|(id, new)| expected[*id] != **new);
        let mut added = Vec::from_iter(differing.clone().filter(|(_, new)| !new.is_null()).map(|(id, _)| id.clone()));
        added.sort();
        let next = patch(&document, changes.clone().into()).unwrap();
        assert_eq!(changed(&next, &document), added);
        assert_eq!(next.scene().objects.differences_from(&document.scene().objects).count(), differing.clone().count());
        assert_eq!(next == document, differing.count() == 0);
        json_patch::merge(&mut expected, &changes.into());
        document = next;
    }
    assert_eq!(json!(document)["objects"], expected);
    assert_eq!(document.scene().objects.byte_size(), scene(expected).scene().objects.byte_size());
}

#[test]
fn a_whole_new_scene_keeps_the_entries_that_are_the_same() {
    let before = scene(json!({"a": point(1), "b": point(2), "c": point(3)}));
    let objects = json!({"a": {"position": [1, 0], "type": "point"}, "b": point(4)});
    let after = before.replaced(json!({"objects": objects})).unwrap();
    assert_eq!((changed(&after, &before), &json!(after)["objects"]), (vec!["b".to_owned()], &objects));
}

#[test]
fn a_move_gives_what_reading_the_object_again_would() {
    let own = json!({"position": "é", "heading": 3});
    let objects = [
        json!({"type": "box", "properties": own, "roll": 1, "position": [1, 2], "heading": 5, "dimensions": [1, 1, 1]}),
        json!({"type": "model", "url": "a", "position": {"samples": [[0, 1, 2]]}, "orientation": "velocity"}),
        json!({"type": "ellipse", "position": [1, 2], "semiMajorAxis": 2, "semiMinorAxis": 1}),
        point(1),
    ];
    let moves = [
        json!({"position": [3.25, 4, 5]}),
        json!({"heading": 10.5, "position": [3, 4], "roll": -2}),
        json!({"pitch": 1}),
        json!({"heading": null}),
        json!({"position": [0, 91]}),
    ];
    for (object, change) in objects.iter().flat_map(|object| moves.iter().map(move |change| (object, change))) {
        let mut merged = object.clone();
        json_patch::merge(&mut merged, change);
        let outcome = |document: Document| (json!(document), document.scene().objects.get("a").unwrap().object.clone());
        assert_eq!(
            patch(&scene(json!({"a": object})), json!({"a": change})).map(outcome),
            Document::new(json!({"objects": {"a": merged}})).map(outcome)
        );
    }
}

#[test]
fn properties_and_data_are_the_callers_own() {
    let data = |document: &Document| match &document.scene().objects.get("a").unwrap().object.kind {
        Kind::Vector(_, vector, _) => vector.data.clone(),
        _ => None,
    };
    let first = json!({"type": "Feature", "id": 1, "geometry": {"type": "Point", "coordinates": [1, 2]}});
    let before = scene(json!({"a": {"type": "geojson", "data": first, "properties": {"type": "bus", "line": 7}}}));
    let renamed = patch(&before, json!({"a": {"properties": {"type": "tram"}}})).unwrap();
    let expected = json!({"type": "geojson", "data": first, "properties": {"type": "tram", "line": 7}});
    assert_eq!(json!(renamed)["objects"]["a"], expected);
    assert!(Arc::ptr_eq(&data(&before).unwrap(), &data(&renamed).unwrap()));

    let second = json!({"type": "Feature", "geometry": null});
    let replaced = patch(&before, json!({"a": {"data": second}})).unwrap();
    assert!(json!(replaced)["objects"]["a"]["data"] == second && *data(&replaced).unwrap() == second);
    assert!(replaced != before && patch(&replaced, json!({"a": {"data": second}})).unwrap() == replaced);
    for change in [json!({"data": null, "url": "a"}), json!({"type": "czml", "url": "a"})] {
        assert_eq!(data(&patch(&before, json!({"a": change})).unwrap()), None);
    }
}

#[test]
fn a_parent_is_a_group_in_no_cycle_and_not_too_deep() {
    let mut objects: Value = (1..16).map(|i| (format!("g{i}"), group(format!("g{}", i - 1)))).collect();
    (objects["g0"], objects["top"], objects["dot"]) = (group(()), group(()), point(0));
    let document = patch(&scene(objects), json!({"dot": {"parent": "g15"}})).unwrap();
    for (change, start) in [
        (json!({"dot": {"parent": "nobody"}}), "objects.dot.parent: the scene would have no group \"nobody\""),
        (json!({"top": {"parent": "dot"}}), "objects.top.parent: the scene would have no group \"dot\""),
        (json!({"g15": null}), "objects.dot.parent: the scene would have no group \"g15\""),
        (json!({"g0": point(0)}), "objects.g1.parent: the scene would have no group \"g0\""),
        (json!({"top": {"parent": "top"}}), "objects.top.parent: makes the group a member of itself"),
        (json!({"g2": {"parent": "g5"}}), "objects.g2.parent: makes the group a member of itself"),
        (json!({"g0": {"parent": "top"}}), "objects.g0.parent: nests groups more than 16"),
        (json!({"g16": group("g15"), "dot": {"parent": "g16"}}), "objects.g16.parent: nests groups more than 16"),
    ] {
        let problem = patch(&document, change).unwrap_err();
        assert!(problem.detail().starts_with(start), "{problem}");
    }
    for change in [
        json!({"g15": null, "dot": {"parent": "new"}, "new": group("top")}),
        json!({"g0": {"parent": "top"}, "dot": null}),
        json!({"top": null}),
    ] {
        patch(&document, change).unwrap();
    }
}

#[test]
fn a_camera_may_follow_an_entity_of_a_vector_object() {
    let document = scene(json!({"a": point(0), "a/b": {"type": "czml", "url": "a"}}));
    let tracking = document.patched(json!({"camera": {"track": "a/b/Satellite/ISS"}})).unwrap();
    let scene = tracking.scene();
    let (entry, entity) = scene.objects.named(scene.camera.followed().unwrap()).unwrap();
    assert_eq!((&*entry.id, entity), ("a/b", Some("Satellite/ISS")));
    assert_eq!(json!(tracking.patched(json!({"camera": {"fit": "a"}})).unwrap())["camera"], json!({"fit": "a"}));
}

#[test]
fn documents_in_use_share_just_the_entries_that_are_written_alike() {
    let many =
        |last: Value| (0..999).map(|i| (format!("twin {i}"), point(i % 90))).chain([("z".into(), last)]).collect();
    let (first, second) = (scene(many(point(1))), scene(many(point(2))));
    let is_shared = |id| Arc::ptr_eq(first.scene().objects.get(id).unwrap(), second.scene().objects.get(id).unwrap());
    assert!(is_shared("twin 0") && is_shared("twin 998") && !is_shared("z"));
    assert_eq!(json!(second)["objects"], many(point(2)));

    let entry = Arc::downgrade(first.scene().objects.get("twin 0").unwrap());
    drop((first, second));
    assert!(entry.upgrade().is_none());
}

#[test]
fn of_many_faults_the_first_is_given() {
    let objects = (0..5000).map(|i| (format!("n{i}"), if i > 2400 { point("east") } else { point(0) }));
    let problem = Document::new(json!({"objects": objects.collect::<Value>()})).unwrap_err();
    assert!(problem.to_string().contains("objects.n2401."), "{problem}");
}

fn sent(objects: &str) -> Result<Document, Problem> {
    Document::new(serde_json::from_str::<Sent>(&format!(r#"{{"objects": {objects}}}"#)).unwrap())
}

#[test]
fn an_object_reads_the_same_however_it_is_spelt() {
    let label = json!({"type": "label", "position": [1.5, 0], "text": "a \"b\\ [c", "properties": {" ": [1, {}]}});
    let (plain, inline) = (scene(json!({"a": label})), json!({"type": "geojson", "data": {"type": "Point"}}));
    for text in [
        serde_json::to_string_pretty(&json!({"a": label})).unwrap().replace('\n', "\r\n\t"),
        json!({"a": label})
            .to_string()
            .replace("1.5", "15.0e-1")
            .replace("text", "t\\u0065xt")
            .replace("lab", "l\\u0061b"),
        format!(r#"{{"a": 1, "a": {{"type": "box", "text": 7, {}}}"#, &label.to_string()[1..]),
        format!(r#"{{"a": {{"position": 7, {}}}"#, &label.to_string()[1..]),
    ] {
        let spelt = sent(&text).unwrap();
        assert_eq!(json!(spelt), json!(plain), "{text}");
        assert_eq!(serde_json::to_string(&spelt).unwrap().matches("position").count(), 1);
        assert_eq!(spelt.scene().objects.get("a").unwrap().object, plain.scene().objects.get("a").unwrap().object);
        assert!(patch(&spelt, json!({"a": label})).unwrap() == spelt && spelt.replaced(json!(plain)).unwrap() == spelt);
    }
    assert_eq!(json!(sent(&json!({"a": inline}).to_string()).unwrap())["objects"]["a"], inline);
}

#[test]
fn text_that_a_tree_of_values_could_not_hold_is_refused() {
    let with = |value: &str| sent(&format!(r#"{{"a": {{"type": "group", "properties": {{"b": {value}}}}}}}"#));
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    let deepest = serde_json::to_string(&with(&nested(text::DEEPEST - 2)).unwrap()).unwrap();
    assert!(serde_json::from_str::<Value>(&deepest).is_ok() && with(&format!("{:?}", nested(500))).is_ok());
    for value in [&nested(text::DEEPEST - 1), &nested(100_000), "1e999", r#""\ud800""#] {
        let problem = with(value).unwrap_err();
        assert!(problem.status == 400 && problem.detail().starts_with("objects.a: bad JSON"), "{problem}");
        assert!(!problem.detail().contains("line"), "{problem}");
    }
    assert_eq!(sent(r#"{"a": [1]}"#).unwrap_err().detail(), "objects.a: invalid type: sequence, expected an object");
}

#[test]
fn a_string_counts_by_its_length_and_a_tree_by_its_values() {
    let size =
        |value: Value| scene(json!({"a": {"type": "group", "properties": {"b": value}}})).scene().objects.byte_size();
    assert_eq!(size(",:[{".repeat(500).into()), size("abcd".repeat(500).into()));
    let deep = (0..100).fold(json!(1), |inner, _| json!({"c": inner}));
    assert!(size(deep) > 100 * (size_of::<Value>() + size_of::<Map<String, Value>>()));
}
