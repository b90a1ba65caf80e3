//! glTF's nodes, skins and animations.

use std::sync::Arc;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};

use super::{Builder, Source, item, schema};
use crate::model::{Channel, Interpolation, Local, Node, Path, Skin};
use crate::{Animation, Instance, Result, Rig, ensure, invalid};

/// Also gives the nodes that the default scene shows.
pub(super) fn read(source: &Source) -> Result<(Rig, Vec<usize>)> {
    let document = source.document;
    let node = |json: &schema::Node| {
        let mesh = json.mesh.and_then(|mesh| document.meshes.get(mesh));
        let weights = json.weights.as_ref().or(mesh.map(|mesh| &mesh.weights)).map_or(&[][..], Vec::as_slice);
        source.claim.grow(3 * size_of_val(weights))?;
        Ok(Node { parent: None, local: local(json), weights: weights.to_vec() })
    };
    let mut nodes = document.nodes.iter().map(node).collect::<Result<Vec<_>>>()?;
    let (mut seen, mut order) = (vec![false; nodes.len()], Vec::new());
    let mut descend = |roots: &[usize], is_shown: bool| {
        let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, None)).collect();
        while let Some((index, parent)) = stack.pop() {
            let children = &item(&document.nodes, index, "node")?.children;
            if std::mem::replace(&mut seen[index], true) {
                ensure!(!is_shown, "nodes[{index}] is its own ancestor or has two parents");
                continue;
            }
            nodes[index].parent = parent;
            order.push(index);
            stack.extend(children.iter().rev().map(|&child| (child, Some(index))));
        }
        Ok(order.len())
    };
    let scene = (!document.scenes.is_empty()).then(|| item(&document.scenes, document.scene, "scene")).transpose()?;
    let children: rustc_hash::FxHashSet<_> = document.nodes.iter().flat_map(|node| &node.children).collect();
    let roots = Vec::from_iter((0..document.nodes.len()).filter(|node| !children.contains(node)));
    let shown = descend(scene.map_or(&roots, |scene| &scene.nodes), true)?;
    // Some writers leave a skeleton out of the scene.
    descend(&roots, false)?;

    let skins = document.skins.iter().enumerate();
    let skins = skins.map(|(i, json)| skin(source, json).map_err(|error| invalid!("skins[{i}]: {error}")));
    let animations = document.animations.iter().enumerate();
    let animations = animations.map(|(i, json)| animation(source, json).map_err(|e| invalid!("animations[{i}]: {e}")));
    let (skins, animations) = (skins.collect::<Result<_>>()?, animations.collect::<Result<_>>()?);
    let shown = order[..shown].to_vec();
    Ok((Rig { nodes, order, skins, animations }, shown))
}

fn affine(columns: &[f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(columns))
}

fn rotation(parts: [f64; 4]) -> DQuat {
    DQuat::from_vec4(DVec4::from(parts).normalize_or(DVec4::W))
}

fn local(node: &schema::Node) -> Local {
    node.matrix.as_ref().map(|columns| Local::Matrix(affine(columns))).unwrap_or_else(|| {
        Local::Parts(
            node.scale.map_or(DVec3::ONE, DVec3::from),
            node.rotation.map_or(DQuat::IDENTITY, DQuat::from_array),
            node.translation.map_or(DVec3::ZERO, DVec3::from),
        )
    })
}

fn skin(source: &Source, json: &schema::Skin) -> Result<Skin> {
    let binds = json.inverse_bind_matrices.map(|accessor| source.accessor(accessor)).transpose()?;
    let count = json.joints.len();
    ensure!((1..=1 << 16).contains(&count), "must have from 1 to 65536 joints");
    ensure!(binds.as_ref().is_none_or(|binds| binds.count >= count), "has fewer inverse bind matrices than joints");
    let joint = |(i, &node): (usize, &usize)| {
        item(&source.document.nodes, node, "node")?;
        Ok((node, binds.as_ref().map_or(DAffine3::IDENTITY, |binds| affine(&binds.get(i)))))
    };
    json.joints.iter().enumerate().map(joint).collect::<Result<_>>().map(Skin)
}

fn animation(source: &Source, json: &schema::Animation) -> Result<Animation> {
    let floats = |accessor: usize| {
        let elements = source.accessor(accessor)?;
        ensure!(elements.width <= 4, "accessors[{accessor}] holds matrices");
        source.claim.grow(4 * elements.count * elements.width)?;
        let numbers = (0..elements.count).flat_map(|i| elements.get::<4>(i).into_iter().take(elements.width));
        Ok(numbers.map(|number| number as f32).collect::<Vec<_>>())
    };
    let mut channels = Vec::new();
    for schema::Channel { sampler, target } in &json.channels {
        // Any other target belongs to an extension.
        let (node, path, width) = match (target.node, &*target.path) {
            (Some(node), "translation") => (node, Path::Translation, Some(3)),
            (Some(node), "rotation") => (node, Path::Rotation, Some(4)),
            (Some(node), "scale") => (node, Path::Scale, Some(3)),
            (Some(node), "weights") => (node, Path::Weights, None),
            _ => continue,
        };
        item(&source.document.nodes, node, "node")?;
        let &schema::Keyframes { input, output, interpolation } = item(&json.samplers, *sampler, "sampler")?;
        let (times, values) = (floats(input)?, floats(output)?);
        ensure!(times.is_sorted() && times.last().is_some_and(|end| end.is_finite()), "its times do not rise");
        let rows = times.len() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let width = width.unwrap_or(values.len() / rows);
        ensure!(values.len() >= rows * width, "samplers[{sampler}] has fewer values than times");
        channels.push(Channel { node, path, interpolation, times, values, width });
    }
    let duration = channels.iter().filter_map(|channel| channel.times.last()).fold(0.0, |end, &time| time.max(end));
    Ok(Animation { name: json.name.clone(), duration: duration.into(), channels })
}

impl Builder<'_> {
    /// `EXT_mesh_gpu_instancing`.
    pub(super) fn instances(&mut self, node: &schema::Node) -> Result<Option<Arc<[Instance]>>> {
        let Some(json) = &node.extensions.instancing else { return Ok(None) };
        let source = self.source;
        let attribute = |name: &str| json.attributes.get(name).map(|&accessor| source.accessor(accessor)).transpose();
        let counts =
            json.attributes.values().map(|&index| Ok(item(&source.document.accessors, index, "accessor")?.count));
        let counts = counts.collect::<Result<Vec<_>>>()?;
        let Some(&count) = counts.first() else { return Ok(None) };
        ensure!(counts.iter().all(|&other| other == count), "its instance attributes differ in length");
        source.claim.grow(count.saturating_mul(2 * size_of::<Instance>()))?;
        let (translations, rotations, scales) =
            (attribute("TRANSLATION")?, attribute("ROTATION")?, attribute("SCALE")?);
        let sets = node.extensions.features.as_ref().or(json.extensions.draft_features.as_ref());
        let ids = self.feature_ids(sets, count, &attribute)?.0;
        let instance = |i: usize| {
            let transform = DAffine3::from_scale_rotation_translation(
                scales.as_ref().map_or(DVec3::ONE, |scales| scales.get(i).into()),
                rotations.as_ref().map_or(DQuat::IDENTITY, |rotations| rotation(rotations.get(i))),
                translations.as_ref().map_or(DVec3::ZERO, |translations| translations.get(i).into()),
            );
            ensure!(transform.is_finite(), "instance {i} has a translation or scale that is not a finite number");
            Ok(Instance { transform, slot: ids.as_ref().map_or(Ok(0), |ids| ids.slot(i, &mut self.model.features))? })
        };
        (0..count).map(instance).collect::<Result<_>>().map(Some)
    }
}
