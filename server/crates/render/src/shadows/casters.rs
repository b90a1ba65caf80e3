//! What casts and what receives, and how to tell that a map of them would come out the same.

use std::any::Any;
use std::sync::{Arc, Weak};

use farglobe_draw::{Clipping, DrawList, FigureRef, Globe, GlobeDraw, MeshDraw, ShapeDraw, Survey};
use farglobe_geo::{OrientedBox, View, Volume};
use glam::{DAffine3, DMat4, DVec3};

enum Caster<'a> {
    Tile(&'a GlobeDraw),
    Mesh(&'a MeshDraw),
    Shape(&'a ShapeDraw),
}

pub(super) struct Casters<'a> {
    casters: Vec<(Volume, Caster<'a>)>,
    /// In all the parts of the picture.
    surveyed: &'a [Volume],
    pub(super) receivers: Vec<Volume>,
    globe: &'a Globe,
}

/// All that decides a map.
#[derive(Default)]
pub(super) struct Fingerprint {
    words: Vec<u64>,
    /// Holding these keeps their addresses, which are among the words, from being used again.
    held: Vec<Weak<dyn Any + Send + Sync>>,
}

impl PartialEq for Fingerprint {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words
    }
}

/// Round all of its copies, in their pose.
fn volume_of(mesh: &MeshDraw) -> Option<Volume> {
    let (model, is_at_rest) = (&mesh.model, Arc::ptr_eq(&mesh.pose, &mesh.model.rest));
    let mut own = model.sphere;
    if !is_at_rest {
        // A node may have carried its part anywhere.
        let moves = mesh.pose.transforms.iter().zip(&model.rest.transforms).map(|(now, rest)| *now * rest.inverse());
        let moved = moves.map(|shift| Volume::Sphere(own).transformed(&shift.into()).sphere());
        own.radius = moved
            .map(|sphere| sphere.center.distance(own.center) + sphere.radius)
            .filter(|reach| reach.is_finite())
            .fold(own.radius, f64::max);
    }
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
        let mut all = Self { casters: Vec::new(), surveyed, receivers, globe: &list.globe };
        let mut add = |volume, caster, casts: bool, receives: bool| {
            all.casters.extend(casts.then_some((volume, caster)));
            all.receivers.extend(receives.then_some(volume));
        };
        for tile in &list.globe.tiles {
            add(Volume::Box(tile.bounds), Caster::Tile(tile), list.globe.casts, list.globe.receives);
        }
        for (mesh, volume) in list
            .meshes
            .iter()
            .filter(|mesh| !mesh.model.parts.is_empty())
            .filter_map(|mesh| Some((mesh, volume_of(mesh)?)))
        {
            add(volume, Caster::Mesh(mesh), mesh.look.casts, mesh.look.receives);
        }
        for shape in &list.shapes.draws {
            add(Volume::Sphere(shape.bounds), Caster::Shape(shape), shape.casts, shape.finish.receives);
        }
        all
    }

    pub(super) fn volumes(&self) -> impl Iterator<Item = &Volume> {
        self.casters.iter().map(|(volume, _)| volume).chain(self.surveyed)
    }

    /// Of the map that `view` would draw.
    pub(super) fn fingerprint(&self, view: &View, depth: f64) -> Fingerprint {
        let (mut print, sides) = (Fingerprint::default(), view.side_planes());
        print.transform(DAffine3::from_mat3_translation(view.orientation, view.eye));
        print.numbers([view.frustum.max.x, depth]);
        if let Globe { casts: true, exaggeration, underside, clipping, .. } = self.globe {
            print.numbers([exaggeration.scale, exaggeration.relative_height, underside.is_some().into()]);
            print.clipping(clipping.as_ref());
        }
        for (_, caster) in self.casters.iter().filter(|(volume, _)| sides.may_see(volume)) {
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
        }
        print
    }
}

impl Fingerprint {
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
