//! Questions about a scene that no picture limits.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Body, Group, Patience, Subject};
use crate::object::{Degrees, Length, Metres, forms};
use crate::values::ranged;
use crate::{Camera, Place, Problem, Sent, Within};

const MAX_PLACES: usize = 100_000;
/// Each is drawn.
const MAX_RAYS: usize = 20_000;
const MAX_PRELOADS: usize = 16;

ranged!(ray_width, 0.001, 1000.0);

#[derive(Debug, Clone)]
pub struct QueryRequest {
    pub subject: Subject,
    pub queries: Queries,
    pub patience: Patience,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Queries {
    /// The terrain's height at each.
    pub heights: Option<Vec<Place>>,
    /// The highest thing at each.
    pub surfaces: Option<Vec<Place>>,
    pub rays: Option<Vec<RayQuery>>,
    /// Whether each pair can see each other.
    pub sight_lines: Option<Vec<[Place; 2]>>,
    /// Where each is in the picture.
    pub places: Option<Vec<Place>>,
    /// What each would show is loaded.
    pub preload: Option<Vec<Camera>>,
    /// The objects that rays pass through.
    pub exclude: Vec<String>,
    #[serde(deserialize_with = "ray_width")]
    #[schemars(range(min = 0.001, max = 1000.0))]
    pub ray_width: Option<f64>,
}

impl Group for Queries {
    const MEMBERS: &[&str] = &["heights", "surfaces", "rays", "sightLines", "places", "preload", "exclude", "rayWidth"];
}

forms! {
    /// It has a `direction`, a place that it goes `through`, or a heading and a pitch.
    #[serde(deny_unknown_fields)]
    RayQuery {
        origin: Place,
        /// In ECEF.
        direction: Option<[Metres; 3]>,
        through: Option<Place>,
        heading: Option<Degrees>,
        pitch: Option<Within<-90, 90>>,
        length: Option<Length>,
    }
}

impl RayQuery {
    fn is_aimed(&self) -> bool {
        match (self.direction, self.through, self.heading.is_some() || self.pitch.is_some()) {
            (Some(parts), None, false) => parts.iter().any(|part| part.0.abs() > 1e-100),
            (None, Some(place), false) => place.on_earth().to_ecef().distance(self.origin.on_earth().to_ecef()) > 1e-6,
            (direction, through, _) => {
                direction.is_none() && through.is_none() && (self.heading.is_some() || self.pitch.is_some())
            }
        }
    }
}

impl Queries {
    fn check(&self, subject: &Subject) -> Result<(), Problem> {
        fn count<T>(list: &Option<Vec<T>>) -> usize {
            list.as_ref().map_or(0, Vec::len)
        }
        let scene = subject.document.scene();
        for (field, count, most) in [
            ("heights, places", count(&self.heights) + count(&self.places), MAX_PLACES),
            (
                "surfaces, rays, sightLines",
                count(&self.surfaces) + count(&self.rays) + count(&self.sight_lines),
                MAX_RAYS,
            ),
            ("preload", count(&self.preload), MAX_PRELOADS),
        ] {
            if count > most {
                return Err(Problem::invalid(field, format!("may have {most} entries at most")));
            }
        }
        if let Some(i) = self.rays.iter().flatten().position(|ray| !ray.is_aimed()) {
            let cause =
                "needs just one of a direction that is not zero, another place to go through, and a heading and pitch";
            return Err(Problem::invalid(&format!("rays[{i}]"), cause));
        }
        if let Some(id) = self.exclude.iter().find(|id| scene.objects.get(id).is_none()) {
            return Err(Problem::invalid("exclude", format!("the scene has no object {id:?}")));
        }
        self.preload
            .iter()
            .flatten()
            .enumerate()
            .try_for_each(|(i, camera)| camera.check(&format!("preload[{i}]"), scene))
    }
}

impl QueryRequest {
    pub fn from_json(sent: impl Into<Sent>) -> Result<Self, Problem> {
        let mut sent = sent.into();
        // Only these two have a use for a picture's size.
        if let Some(members) =
            sent.json.as_object_mut().filter(|all| !all.contains_key("places") && !all.contains_key("preload"))
        {
            ["width", "height"].into_iter().for_each(|side| _ = members.entry(side).or_insert(1.into()));
        }
        Body::read(sent, |body| Self::read(body.subject(), body))
    }

    /// A query in a session.
    pub fn of(subject: Subject, value: Value) -> Result<Self, Problem> {
        Body::read(value, |body| Self::read(Some(subject), body))
    }

    fn read(subject: Option<Subject>, body: &mut Body) -> Option<Self> {
        let (queries, patience) = (body.group::<Queries>(), body.group());
        body.keep(queries.as_ref()?.check(subject.as_ref()?))?;
        Some(Self { subject: subject?, queries: queries?, patience: patience? })
    }
}
