//! Saying what a source is, with a scene that shows it and the faults that loading that scene meets.

use std::time::Duration;

use farglobe_content::{Demand, Slot, SurveyOf};
use farglobe_geo::{Body, EQUATORIAL_RADIUS, Place, Rectangle, Sphere};
use farglobe_protocol::{Document, Headers, InspectRequest, Inspection, Problem, Role, Size, Subject, Time, redact};
use farglobe_world::{Aim, Effort, Outcome, Selection, ground_under, status_of};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use crate::Engine;
use crate::render_thread::Lane;
use crate::viewing::Viewing;

const TRIAL_SIZE: Size = Size { width: 480, height: 270, pixel_ratio: 1.0 };
const OBJECT_ID: &str = "source";
/// From farther than this the whole globe is in view.
const WHOLE_GLOBE_RANGE: f64 = 1.5e7;
/// An object with a larger radius, or terrain that needs a longer range, is looked at from straight above.
const LARGEST_SEEN_ASLANT: f64 = 1e6;

struct Inspector<'a> {
    engine: &'a Engine,
    uploads: Option<(u64, u64)>,
    deadline: Instant,
}

impl Engine {
    /// `uploads` are a session's. It is an error only if nothing can be said of the source.
    pub async fn inspect(&self, request: InspectRequest, uploads: Option<(u64, u64)>) -> Result<Inspection, Problem> {
        let busy = |_| {
            Problem::new(503, format!("{} stills and picks are already in progress (--max-queue)", self.0.max_queue))
        };
        let _admitted = self.0.requests.try_acquire().map_err(busy)?;
        let inspector =
            Inspector { engine: self, uploads, deadline: Instant::now() + Duration::from_secs_f64(request.timeout) };
        let mut found = inspector.survey(request).await?;
        if found.faults.is_empty() {
            inspector.show(&mut found).await?;
        }
        found.faults.iter_mut().for_each(|fault| *fault = redact(fault));
        found.rectangle = found.rectangle.map(|edges| edges.map(rounded));
        Ok(found)
    }
}

fn rounded(degrees: f64) -> f64 {
    (degrees * 1e6).round() / 1e6 + 0.0
}

/// The place in the middle, and the distance from which all of it is seen in a picture of 16 by 9.
fn framing(rectangle: Option<[f64; 4]>) -> (Place, f64) {
    let area = rectangle.map_or(Rectangle::WORLD, Rectangle::from_degrees);
    let width = (area.width() * area.latitude_nearest_equator().cos()).max(area.height() * 16.0 / 9.0);
    let middle = area.place(0.5, 0.5, 0.0);
    let longitude = (middle.longitude.to_degrees() + 180.0).rem_euclid(360.0) - 180.0;
    (Place::from_degrees(longitude, middle.latitude.to_degrees(), 0.0), (width * EQUATORIAL_RADIUS).max(50.0).ceil())
}

fn degrees(place: Place, height: f64) -> Value {
    json!([rounded(place.longitude.to_degrees()), rounded(place.latitude.to_degrees()), height.round()])
}

/// `None` for what lies about the Earth's centre, as a tileset does that has not been placed.
fn ground_of(sphere: Sphere) -> Option<Rectangle> {
    match (sphere.radius > LARGEST_SEEN_ASLANT * 4.0, sphere.center.length() + sphere.radius < EQUATORIAL_RADIUS / 2.0)
    {
        (true, _) => Some(Rectangle::WORLD),
        (_, true) => None,
        _ => Rectangle::around(Body::Earth, Place::from_ecef(sphere.center), sphere.radius.max(1.0) / 1.6)
            .overlap(&Rectangle::WORLD),
    }
}

impl Inspector<'_> {
    fn demand(&self) -> Demand {
        let mut demand = Demand::new(self.engine.0.store.clone());
        demand.follow_uploads(self.uploads);
        demand
    }

    async fn survey(&self, InspectRequest { source, role, timeout }: InspectRequest) -> Result<Inspection, Problem> {
        let url = source
            .get("url")
            .and_then(Value::as_str)
            .ok_or_else(|| Problem::invalid("source.url", "must be a string"))?;
        let late = Problem::new(504, format!("source.url: {url}: not loaded within the timeout of {timeout} s"));
        let mut demand = self.demand();
        let headers = source.get("headers").map(Headers::deserialize).transpose();
        let headers = headers.map_err(|cause| Problem::invalid("source.headers", cause))?.unwrap_or_default();
        let recipe = SurveyOf { base: demand.base().with_headers(headers.pairs()), source, role };
        loop {
            demand.begin_pass();
            let slot = demand.get(&recipe, 0.0);
            demand.end_pass();
            match slot {
                Slot::Ready(found) => return Ok(Inspection::clone(&found)),
                Slot::Failed(error) => return Err(Problem::new(status_of(error.fault), error)),
                Slot::Pending => timeout_at(self.deadline, demand.arrival()).await.map_err(|_| late.clone())?,
            }
        }
    }

    async fn show(&self, found: &mut Inspection) -> Result<(), Problem> {
        let scene = match found.role {
            Role::Imagery => {
                let (middle, range) = framing(found.rectangle);
                let mut scene = json!({"globe": {"imagery": [{"type": "builtin"}, found.source]}});
                if range < 2.0 * WHOLE_GLOBE_RANGE {
                    scene["camera"] = json!({"position": degrees(middle, range.min(WHOLE_GLOBE_RANGE))});
                }
                scene
            }
            Role::Terrain => self.terrain_scene(found).await?,
            Role::Object => match self.object_scene(found).await? {
                Some(scene) => scene,
                None => return Ok(()),
            },
        };
        let report = self.load(&scene, Aim::picture(true, Effort::FULL)).await?.report;
        found.faults.extend(report.failures.iter().map(Problem::to_string));
        found.faults.extend(report.awaited.iter().map(|member| format!("{member}: not loaded within the timeout")));
        if found.role == Role::Object {
            found
                .credits
                .extend(report.credits.into_iter().filter(|credit| credit != farglobe_content::BASE_MAP_CREDIT));
        }
        found.scene = Some(scene);
        Ok(())
    }

    async fn terrain_scene(&self, found: &Inspection) -> Result<Value, Problem> {
        let (middle, range) = framing(found.rectangle);
        let mut scene = json!({"globe": {"terrain": found.source}});
        if range > WHOLE_GLOBE_RANGE {
            return Ok(scene);
        }
        let (document, mut demand) = (Document::new(scene.clone())?, self.demand());
        let height = loop {
            let ground = ground_under(document.scene(), middle, &mut demand).expect("the globe is shown");
            if ground.is_loaded || timeout_at(self.deadline, demand.arrival()).await.is_err() {
                break ground.height;
            }
        };
        // A low sun on bare ground brings out the slopes.
        let midnight =
            Time::default().unix_seconds - 12.0 * 3600.0 + if middle.latitude < 0.0 { 183.0 * 86_400.0 } else { 0.0 };
        let hours = (17.0 - middle.longitude.to_degrees() / 15.0).round();
        scene["time"] = Time { unix_seconds: midnight + hours * 3600.0 }.to_rfc_3339().into();
        scene["globe"] = json!({"terrain": found.source, "lighting": true, "imagery": [], "baseColor": "#d8d0c0"});
        let pitch = if range > LARGEST_SEEN_ASLANT { -90 } else { -30 };
        scene["camera"] = json!({"target": degrees(middle, height), "range": (0.6 * range).ceil(), "pitch": pitch});
        Ok(scene)
    }

    /// `None` if nothing of it can be shown.
    async fn object_scene(&self, found: &mut Inspection) -> Result<Option<Value>, Problem> {
        let mut scene = json!({"camera": {"fit": OBJECT_ID, "pitch": -35}, "objects": {OBJECT_ID: found.source}});
        // A pick loads the least.
        let glance = Aim::pick(true, &[[0, 0]]);
        let mut seen = self.load(&scene, glance).await?;
        if let Some(span) = seen.report.span {
            let time = |seconds: f64| {
                Time { unix_seconds: seconds.clamp(Time::FIRST.unix_seconds, Time::LAST.unix_seconds) }.to_rfc_3339()
            };
            found.times = Some(span.map(time));
            // A track may have a pause in its middle.
            for seconds in [f64::midpoint(span[0], span[1]).round(), span[1], span[0]] {
                scene["time"] = time(seconds).into();
                seen = self.load(&scene, glance).await?;
                if seen.found.followed.is_some() {
                    break;
                }
            }
        }
        let Some(sphere) = seen.found.followed else {
            found.faults.extend(seen.report.failures.iter().map(Problem::to_string));
            found.faults.extend(found.faults.is_empty().then(|| "it was not loaded within the timeout".into()));
            return Ok(None);
        };
        found.rectangle = ground_of(sphere).filter(|_| found.source["type"] != "model").map(|area| area.to_degrees());
        if sphere.radius > LARGEST_SEEN_ASLANT {
            scene["camera"]["pitch"] = json!(-90);
        }
        // The ground would hide what lies under it.
        let is_buried =
            sphere.radius < LARGEST_SEEN_ASLANT && Place::from_ecef(sphere.center).height < -sphere.radius - 0.01;
        if found.rectangle.is_none() || is_buried {
            (scene["globe"], scene["background"]) = (json!({"show": false}), "#30343a".into());
            scene["environment"] = json!({"atmosphere": false, "stars": false, "sun": false, "moon": false});
        }
        Ok(Some(scene))
    }

    /// Until nothing is pending, or there is no more time.
    async fn load(&self, scene: &Value, aim: Aim) -> Result<Outcome<Selection>, Problem> {
        let subject = Subject { document: Document::new(scene.clone())?, size: TRIAL_SIZE, uploads: self.uploads };
        let mut viewing = Viewing::new(self.engine, Lane::Still);
        loop {
            let selection = viewing.select(&subject, aim).await?;
            if selection.report.pending == 0 || timeout_at(self.deadline, viewing.arrival()).await.is_err() {
                return Ok(selection);
            }
        }
    }
}
