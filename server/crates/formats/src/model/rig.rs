//! A model's nodes and skins, and where an animation puts them.

use glam::{DAffine3, DQuat, DVec3};

use super::{Animation, Path};

pub struct Rig {
    pub(crate) nodes: Vec<Node>,
    /// Parents come before their children.
    pub(crate) order: Vec<usize>,
    pub(crate) skins: Vec<Skin>,
    pub animations: Vec<Animation>,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) parent: Option<usize>,
    pub(crate) local: Local,
    pub(crate) weights: Vec<f32>,
}

#[derive(Clone, Copy)]
pub(crate) enum Local {
    Matrix(DAffine3),
    /// Scale, rotation and translation.
    Parts(DVec3, DQuat, DVec3),
}

/// Each joint's node, and its inverse bind matrix.
pub(crate) struct Skin(pub(crate) Vec<(usize, DAffine3)>);

/// For each node.
pub struct Pose {
    /// Into the model's own axes.
    pub transforms: Vec<DAffine3>,
    /// Of its morph targets.
    pub weights: Vec<Vec<f32>>,
}

/// One node that moves nothing.
impl Default for Rig {
    fn default() -> Self {
        let root = Node { parent: None, local: Local::Matrix(DAffine3::IDENTITY), weights: Vec::new() };
        Self { nodes: vec![root], order: vec![0], skins: Vec::new(), animations: Vec::new() }
    }
}

impl Rig {
    /// With each animation at its own time, in seconds.
    pub fn pose<'a>(&self, playing: impl IntoIterator<Item = (&'a Animation, f64)>) -> Pose {
        let mut nodes = self.nodes.clone();
        for (animation, seconds) in playing {
            for channel in &animation.channels {
                let (value, node) = (channel.sample(seconds), &mut nodes[channel.node]);
                let (mut scale, mut rotation, mut translation) = match node.local {
                    Local::Parts(scale, rotation, translation) => (scale, rotation, translation),
                    Local::Matrix(matrix) => matrix.to_scale_rotation_translation(),
                };
                match channel.path {
                    Path::Scale => scale = DVec3::from_slice(&value),
                    Path::Rotation => rotation = DQuat::from_slice(&value),
                    Path::Translation => translation = DVec3::from_slice(&value),
                    Path::Weights => {
                        node.weights = value.iter().map(|&weight| weight as f32).collect();
                        continue;
                    }
                }
                node.local = Local::Parts(scale, rotation, translation);
            }
        }
        let mut transforms = vec![DAffine3::IDENTITY; nodes.len()];
        for &index in &self.order {
            let local = match nodes[index].local {
                Local::Matrix(matrix) => matrix,
                Local::Parts(scale, rotation, translation) => {
                    DAffine3::from_scale_rotation_translation(scale, rotation, translation)
                }
            };
            transforms[index] = nodes[index].parent.map_or(local, |parent| transforms[parent] * local);
        }
        Pose { transforms, weights: nodes.into_iter().map(|node| node.weights).collect() }
    }

    /// For each joint of a skin, from the mesh into the model's own axes. There is at least one.
    pub fn joints(&self, skin: usize, pose: &Pose) -> impl Iterator<Item = DAffine3> {
        self.skins[skin].0.iter().map(|(node, inverse_bind)| pose.transforms[*node] * *inverse_bind)
    }

    pub(super) fn byte_size(&self) -> usize {
        let nodes = self.nodes.iter().map(|node| 2 * (size_of::<Node>() + size_of_val(&node.weights[..])));
        let skins = self.skins.iter().map(|skin| size_of_val(&skin.0[..]));
        let channels = self.animations.iter().flat_map(|animation| &animation.channels);
        nodes.chain(skins).chain(channels.map(|channel| 4 * (channel.times.len() + channel.values.len()))).sum()
    }
}
