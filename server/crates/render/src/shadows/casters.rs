//! What casts and what receives, and how to tell that a map of them would come out the same.

use std::any::Any;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Weak};

use farglobe_draw::{Clipping, DrawList, FigureRef, Globe, GlobeDraw, MeshDraw, ShapeDraw, Survey};
use farglobe_geo::{OrientedBox, Volume};
use glam::{DAffine3, DMat3, DMat4, DVec3};

use crate::drawables::posed_sphere;

enum Caster<'a> {
    Tile(&'a GlobeDraw),
    Mesh(&'a MeshDraw),
    Shape(&'a ShapeDraw),
}

pub(super) struct Casters<'a> {
    /// Each with how many of `casting` are round it.
    casters: Vec<(usize, Caster<'a>)>,
    casting: Vec<Volume>,
    /// In all the parts of the picture.
    surveyed: &'a [Volume],
    pub(super) receivers: Vec<Volume>,
    globe: &'a Globe,
}

/// Holding these keeps their addresses, which go into fingerprints, from being used again.
pub(super) type Held = Arc<Vec<Weak<dyn Any + Send + Sync>>>;

/// Hashes of all that decides the maps.
pub(super) struct Fingerprints {
    pub(super) shared: u64,
    /// With where each matters.
    pub(super) each: Vec<(Volume, u64)>,
    pub(super) held: Held,
}

impl Fingerprints {
    pub(super) const HASHER: BuildHasherDefault<DefaultHasher> = BuildHasherDefault::new();
}

#[derive(Default)]
struct Fingerprint {
    words: Vec<u64>,
    held: Vec<Weak<dyn Any + Send + Sync>>,
}

/// Round all of its copies, in their pose.
fn volume_of(mesh: &MeshDraw) -> Option<Volume> {
    let own = posed_sphere(mesh)?;
    let mut spheres =
        mesh.copies().map(|(world_from_model, _)| Volume::Sphere(own).transformed(&world_from_model.into()).sphere());
    if mesh.instances.is_none() {
        return spheres.next().map(Volume::Sphere);
    }
    let corners = spheres.map(|sphere| [sphere.center - sphere.radius, sphere.center + sphere.radius]);
    corners
        .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        .map(|[min, max]| Volume::Box(OrientedBox::from_corners(min, max)))
}

/// Round each of its clusters, if it has just one copy, and that stands still.
fn close_volumes_of(mesh: &MeshDraw) -> Option<Vec<Volume>> {
    (mesh.instances.is_none() && Arc::ptr_eq(&mesh.pose, &mesh.model.rest)).then_some(())?;
    let (world_from_model, mut volumes) = (mesh.copies().next()?.0, Vec::new());
    for part in &mesh.model.parts {
        let primitive = &mesh.model.primitives[part.primitive];
        (part.instances.is_none() && primitive.is_rigid() && !primitive.clusters.is_empty()).then_some(())?;
        let placed = world_from_model * mesh.pose.transforms[part.node] * DAffine3::from_translation(primitive.middle);
        volumes.extend(primitive.clusters.iter().map(|own| Volume::Box(own.bounds.transformed(&placed.into()))));
    }
    Some(volumes)
}

/// Notes what one part's shadows are fitted to, so that all the parts can have the same cascades.
pub fn survey_shadows(list: &DrawList, survey: &mut Survey) {
    if list.shadows.is_some() {
        let own = Casters::of(list);
        survey.casters.extend(own.volumes());
        survey.receivers.extend(own.receivers);
    }
}

impl<'a> Casters<'a> {
    pub(super) fn of(list: &'a DrawList) -> Self {
        let (surveyed, receivers) =
            list.survey().map(|all| (&all.casters[..], all.receivers.clone())).unwrap_or_default();
        let mut all = Self { casters: Vec::new(), casting: Vec::new(), surveyed, receivers, globe: &list.globe };
        let mut add = |volumes: &[Volume], caster, casts: bool, receives: bool| {
            all.casters.extend(casts.then_some((volumes.len(), caster)));
            all.casting.extend(volumes.iter().filter(|_| casts));
            all.receivers.extend(volumes.iter().filter(|_| receives));
        };
        for tile in &list.globe.tiles {
            add(&[Volume::Box(tile.bounds)], Caster::Tile(tile), list.globe.casts, list.globe.receives);
        }
        for mesh in list.meshes.iter().filter(|mesh| !mesh.model.parts.is_empty()) {
            let volumes = close_volumes_of(mesh).unwrap_or_else(|| Vec::from_iter(volume_of(mesh)));
            add(&volumes, Caster::Mesh(mesh), mesh.look.casts, mesh.look.receives);
        }
        for shape in &list.shapes.draws {
            add(&[Volume::Sphere(shape.bounds)], Caster::Shape(shape), shape.casts, shape.finish.receives);
        }
        all
    }

    pub(super) fn volumes(&self) -> impl Iterator<Item = &Volume> {
        self.casting.iter().chain(self.surveyed)
    }

    /// For maps that have these axes, and span these depths.
    pub(super) fn fingerprints(&self, axes: DMat3, depths: [f64; 2]) -> Fingerprints {
        let mut print = Fingerprint::default();
        print.numbers(axes.to_cols_array().into_iter().chain(depths));
        if let Globe { casts: true, exaggeration, underside, clipping, .. } = self.globe {
            print.numbers([exaggeration.scale, exaggeration.relative_height, underside.is_some().into()]);
            print.clipping(clipping.as_deref());
        }
        let (shared, mut each, mut volumes) = (print.take(), Vec::new(), self.casting.iter());
        for (count, caster) in &self.casters {
            match caster {
                Caster::Tile(tile) => {
                    print.hold(Some(&tile.mesh));
                    print.numbers(DMat4::to_cols_array(&tile.world_from_mesh));
                    print.numbers(tile.bounds.center.to_array());
                }
                Caster::Mesh(mesh) => print.mesh(mesh),
                Caster::Shape(shape) => {
                    print.hold(if let FigureRef::Own(own) = &shape.figure { Some(own) } else { None });
                    print.words.extend([
                        std::ptr::from_ref(&*shape.figure).addr() as u64,
                        shape.section.unwrap_or(0).into(),
                        shape.finish.is_translucent.into(),
                    ]);
                    print.transform(shape.world_from_figure);
                }
            }
            let own = print.take();
            each.extend(volumes.by_ref().take(*count).map(|volume| (*volume, own)));
        }
        Fingerprints { shared, each, held: Arc::new(print.held) }
    }
}

impl Fingerprint {
    /// Of the words since the last.
    fn take(&mut self) -> u64 {
        let hash = Fingerprints::HASHER.hash_one(&self.words);
        self.words.clear();
        hash
    }

    fn numbers(&mut self, numbers: impl IntoIterator<Item = f64>) {
        self.words.extend(numbers.into_iter().map(f64::to_bits));
    }

    fn transform(&mut self, transform: DAffine3) {
        self.numbers(transform.to_cols_array());
    }

    fn hold<T: Any + Send + Sync>(&mut self, content: Option<&Arc<T>>) {
        self.words.push(content.map_or(0, |content| Arc::as_ptr(content).addr() as u64));
        self.held.extend(content.map(|content| Arc::downgrade(content) as Weak<dyn Any + Send + Sync>));
    }

    fn mesh(&mut self, mesh: &MeshDraw) {
        let look = &mesh.look;
        self.hold(Some(&mesh.model));
        self.hold(mesh.instances.as_ref());
        self.hold(mesh.paint.as_ref());
        self.transform(mesh.world_from_piece);
        self.transform(mesh.piece_from_model);
        if !Arc::ptr_eq(&mesh.pose, &mesh.model.rest) {
            mesh.pose.transforms.iter().for_each(|&transform| self.transform(transform));
            self.words.extend(mesh.pose.weights.iter().flatten().map(|weight| u64::from(weight.to_bits())));
        }
        self.words.extend([
            look.culls_back_faces.into(),
            look.culls_back_points.into(),
            u64::from(mesh.tint.map_or(u8::MAX, |tint| tint[3])),
        ]);
        self.numbers(
            mesh.attenuation
                .map_or(DVec3::NEG_ONE, |own| DVec3::new(own.spacing.unwrap_or(0.0), own.scale, own.largest))
                .to_array(),
        );
        self.clipping(look.clipping.as_ref());
    }

    fn clipping(&mut self, clipping: Option<&Clipping>) {
        if let Some(clipping) = clipping {
            self.words.extend([clipping.planes.len() as u64, clipping.is_union.into()]);
            self.numbers(clipping.planes.iter().flat_map(|plane| plane.to_array()));
            for cutout in clipping.cutout.iter() {
                self.numbers(cutout.rows.iter().flat_map(|row| row.to_array()).chain([cutout.is_inverse.into()]));
                self.numbers(cutout.strips.iter().flatten().flatten().map(|&number| number.into()));
            }
        }
    }
}
