//! What all objects share in one pass: the time, the ground, and the groups that they belong to.

use std::rc::Rc;
use std::sync::Arc;

use farglobe_content::{Location, Prepared};
use farglobe_draw::Owner;
use farglobe_geo::{EarthTurn, Place, Projection};
use farglobe_protocol::frame::{LayerMask, ShadowMode};
use farglobe_protocol::object::{
    Cluster, Common, Form, HeightReference, Kind, Orientation, Position, Shape, Spot, Turn,
};
use farglobe_protocol::{Entry, Headers, Object, Scene};
use glam::{DMat3, DMat4, DQuat, DVec3};
use rustc_hash::FxHashMap;

use super::placement::{Placing, rotation};
use super::vector;
use crate::globe::Heights;
use crate::pass::{Member, Pass};
use crate::select::Vantage;

pub(crate) struct Staging<'a, 'b> {
    pub(super) scene: &'a Scene,
    pub(crate) pass: &'a mut Pass<'b>,
    pub(super) turn: EarthTurn,
    pub(super) heights: Heights<'a>,
    /// What the scene's own URLs are relative to.
    pub(super) base: Location,
    /// By the group's id. `None` if it is hidden.
    families: FxHashMap<Arc<str>, Option<Rc<Family>>>,
    no_family: Rc<Family>,
    /// What the groups of the object that is being visited do to it, in ECEF.
    moved: Option<DMat4>,
}

/// What an object's groups do to it.
#[derive(Clone, Default)]
pub(super) struct Family {
    /// In ECEF, and in the scene's world space.
    pub(super) moved: Option<[DMat4; 2]>,
    /// The id of the object that clusters its markers.
    pub(super) cluster: Option<(Arc<str>, Cluster)>,
    pub(super) is_unpickable: bool,
    layers: Option<LayerMask>,
    shadows: Option<ShadowMode>,
    pub(super) range: Option<[f64; 2]>,
    pub(super) properties: Option<Arc<serde_json::Map<String, serde_json::Value>>>,
}

/// One thing to draw: an object of the scene, or one of a vector file.
pub(super) struct Item<'a> {
    pub(super) object: &'a Object,
    pub(super) id: &'a Arc<str>,
    pub(super) entity: Option<&'a Arc<str>>,
    /// With none, the scene's.
    pub(super) base: Option<&'a Location>,
    pub(super) prepared: &'a Prepared,
    pub(super) family: &'a Family,
}

pub(super) type Visitor<'v> = &'v mut dyn FnMut(&mut Staging, &Item);

pub(super) fn prepared(entry: &Entry) -> &Prepared {
    entry.made.get_or_init(|| Box::<Prepared>::default()).downcast_ref().expect("nothing else is made of an entry")
}

/// Near `pivot`, with the ground as stretched as it is drawn there.
fn stretched_from_ecef(projection: Projection, pivot: DVec3) -> DMat4 {
    let place = projection.body().place_at(pivot);
    let local = DMat4::from_mat3_translation(projection.world_from_local(place), projection.project(place));
    local * DMat4::from_scale(projection.stretch(place)) * local.inverse() * projection.world_from_ecef(pivot)
}

impl Family {
    /// With what one more group, or a vector file, does to its members.
    pub(super) fn within(&self, id: &Arc<str>, common: &Common, cluster: &Option<Cluster>) -> Self {
        Self {
            moved: self.moved,
            layers: common.layers.or(self.layers),
            shadows: common.shadows.or(self.shadows),
            cluster: cluster.clone().map(|cluster| (id.clone(), cluster)).or(self.cluster.clone()),
            is_unpickable: self.is_unpickable || !common.pickable,
            range: common.distance_display_condition.map(|range| range.map(|metres| metres.0)).or(self.range),
            properties: common.properties.clone().or(self.properties.clone()),
        }
    }

    pub(super) fn moved(&self, projection: Projection) -> Option<&DMat4> {
        self.moved.as_ref().map(|both| &both[usize::from(!projection.is_globe())])
    }
}

impl Item<'_> {
    pub(super) fn is_pickable(&self) -> bool {
        self.object.common.pickable && !self.family.is_unpickable
    }

    pub(super) fn layers(&self) -> LayerMask {
        self.object.common.layers.or(self.family.layers).unwrap_or(LayerMask::FIRST)
    }

    pub(super) fn shadows(&self) -> ShadowMode {
        self.object.common.shadows.or(self.family.shadows).unwrap_or(ShadowMode::Enabled)
    }

    pub(super) fn owner(&self) -> Owner {
        let properties = self.object.common.properties.clone().or_else(|| self.family.properties.clone());
        Owner { object: self.id.clone(), entity: self.entity.cloned(), instance: None, properties }
    }

    /// What one of its URLs is relative to. Sessions have the same, and so share the file, unless that is an upload.
    pub(super) fn base_of(&self, url: &str, headers: &Headers, scenes: &Location) -> Location {
        self.base.cloned().unwrap_or_else(|| scenes.for_template(url).with_headers(headers.pairs()))
    }

    /// For errors. `name` is the member at fault, if it is the scene's own object.
    pub(super) fn member(&self, name: &str, url: &str) -> Member {
        let field = match (self.base, self.entity) {
            (None, _) => format!("objects.{}.{name}", self.id),
            (Some(_), Some(entity)) => format!("objects.{}: feature {entity:?}: {name}", self.id),
            (Some(_), None) => format!("objects.{}: {name}", self.id),
        };
        Member { field, url: url.into() }
    }

    pub(super) fn is_near_enough(&self, distance: impl FnOnce() -> f64) -> bool {
        let range = self.object.common.distance_display_condition.map(|range| range.map(|metres| metres.0));
        range.or(self.family.range).is_none_or(|[near, far]| (near..=far).contains(&distance()))
    }

    pub(super) fn is_within_range(&self, ecef: DVec3, vantage: &Vantage) -> bool {
        self.is_near_enough(|| vantage.distance_to(vantage.view.projection.project(vantage.view.body().place_at(ecef))))
    }
}

impl<'a, 'b> Staging<'a, 'b> {
    pub(crate) fn new(scene: &'a Scene, turn: EarthTurn, heights: Heights<'a>, pass: &'a mut Pass<'b>) -> Self {
        let (families, no_family, moved) = Default::default();
        Self { scene, base: pass.base(), pass, turn, heights, families, no_family, moved }
    }

    /// Calls `visitor` for the object, or for each object of a vector file, that is shown now.
    pub(super) fn visit(&mut self, entry: &Entry, visitor: Visitor) {
        let object = &entry.object;
        let Some(family) = self.is_there(&object.common).then(|| self.family(&object.common)).flatten() else { return };
        let item = Item { object, id: &entry.id, entity: None, base: None, prepared: prepared(entry), family: &family };
        self.moved = family.moved(self.scene.body.globe()).copied();
        match &object.kind {
            Kind::Vector(..) => vector::visit(self, &item, visitor),
            _ => visitor(self, &item),
        }
    }

    pub(super) fn is_there(&mut self, common: &Common) -> bool {
        for [start, stop] in common.availability.iter().flat_map(|spans| spans.iter()).filter(|_| common.show) {
            self.note_span([start.unix_seconds, stop.unix_seconds]);
        }
        common.show && common.is_available(self.scene.time)
    }

    /// Something changes at the ends of this span.
    pub(super) fn note_span(&mut self, [start, stop]: [f64; 2]) {
        let (report, now) = (&mut self.pass.report, self.turn.unix_seconds);
        report.changes_in((start - now).abs().min((stop - now).abs()));
        // A span with an open end says nothing of where a timeline should lie.
        if stop - start < 1e10 {
            report.cover([start, stop]);
        }
    }

    fn family(&mut self, common: &Common) -> Option<Rc<Family>> {
        let Some(id) = &common.parent else { return Some(self.no_family.clone()) };
        if let Some(known) = self.families.get(id) {
            return known.clone();
        }
        let Object { common, kind: Kind::Group(group) } = &self.scene.objects.get(id)?.object else { return None };
        let family = self.is_there(common).then(|| self.family(common)).flatten().map(|outer| {
            let mut family = outer.within(id, common, &group.cluster);
            if let Some(origin) =
                group.origin.filter(|_| group.is_moved()).map(|place| self.scene.body.point_at(place.on_earth()))
            {
                let ecef = Placing::of_group(self.scene.body, group)
                    .at(Some(origin), group.scale.map_or(1.0, |scale| scale.0));
                let [from, to] =
                    [origin, ecef.transform_point3(origin)].map(|pivot| stretched_from_ecef(self.scene.world(), pivot));
                let ([globe, flat], own_flat) =
                    (outer.moved.unwrap_or([DMat4::IDENTITY; 2]), to * ecef * from.inverse());
                family.moved = Some([globe * ecef, flat * own_flat]);
            }
            Rc::new(family)
        });
        self.families.entry(id.clone()).or_insert(family).clone()
    }

    /// Where it is now, before any ground is counted.
    pub(super) fn position(&mut self, spot: &Spot) -> Option<Place> {
        match spot.position.as_ref()? {
            Position::Fixed(place) => Some(place.on_earth()),
            Position::Moving(track) => {
                for times in track.0.iter().map(|leg| &leg.samples.times).filter(|times| !times.is_empty()) {
                    self.note_span([times[0], times[times.len() - 1]]);
                }
                self.pass.report.changes_in(track.calm_at(self.turn.unix_seconds));
                track.at(self.turn.unix_seconds, &self.turn).map(|point| self.scene.body.place_at(point))
            }
        }
    }

    pub(super) fn grounded(&mut self, place: Place, reference: HeightReference) -> Place {
        let own = match reference {
            HeightReference::None => return place,
            HeightReference::ClampToGround => 0.0,
            HeightReference::RelativeToGround => place.height,
        };
        Place { height: own + self.ground_under(place), ..place }
    }

    /// The height at which a place is on the ground once its groups have moved it.
    pub(super) fn ground_under(&mut self, place: Place) -> f64 {
        /// A group that tips things further has no height that would.
        const LEAST_UPRIGHT: f64 = 0.1;
        let Some(moved) = self.moved else { return self.heights.under(place, self.pass) };
        let body = self.scene.body;
        let there = body.place_at(moved.transform_point3(body.point_at(Place { height: 0.0, ..place })));
        let up = moved.transform_vector3(place.up());
        let rise = up.dot(there.up());
        if rise > LEAST_UPRIGHT * up.length() {
            (self.heights.under(there, self.pass) - there.height) / rise
        } else {
            0.0
        }
    }

    /// Where the middle of a solid or a marker goes. As in CesiumJS, a height from the ground is that of its base.
    pub(super) fn stood(&mut self, shape: &Shape, place: Place) -> Place {
        let (reference, place) = (shape.spot.height_reference, self.grounded(place, shape.spot.height_reference));
        let tallness = match &shape.form {
            _ if reference == HeightReference::None => 0.0,
            Form::Box(cuboid) => cuboid.dimensions[2].0,
            Form::Cylinder(cylinder) => cylinder.length.0,
            Form::Ellipsoid(ellipsoid) => ellipsoid.radii[2].0,
            _ => 0.0,
        };
        Place { height: place.height + tallness / 2.0, ..place }
    }

    /// From its own axes to the east, north and up of its place.
    pub(super) fn attitude(&self, spot: &Spot, turn: &Turn, place: Place) -> DMat3 {
        let local_from_ecef = || self.scene.body.globe().world_from_local(place).transpose();
        let orientation = match (turn.orientation, &spot.position) {
            (Some(Orientation::Fixed(parts)), _) => local_from_ecef() * DMat3::from_quat(DQuat::from_array(parts)),
            (Some(Orientation::Velocity), Some(Position::Moving(track))) => {
                let ahead =
                    track.heading(self.turn.unix_seconds, &self.turn).map_or(DVec3::X, |way| local_from_ecef() * way);
                let left = DVec3::Z.cross(ahead).normalize_or(DVec3::Y);
                DMat3::from_cols(ahead, left, ahead.cross(left))
            }
            _ => DMat3::IDENTITY,
        };
        orientation * rotation([turn.heading, turn.pitch, turn.roll])
    }
}
