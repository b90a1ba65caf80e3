//! Queries. Many places or rays are answered a batch at a time, neighbours together, so that each batch loads little
//! and the one before can be let go.

use std::sync::Arc;

use farglobe_draw::Surface;
use farglobe_geo::{Body, Place, Ray, rotation_of};
use farglobe_protocol::{
    self as protocol, Answers, Hit, Problem, Queries, QueryRequest, RayHit, RayQuery, ScreenPlace,
};
use farglobe_world::{Aim, Cast, Casting, Effort, Selection, select, select_rays, terrain_heights};
use glam::{DVec2, DVec3};

use crate::Engine;
use crate::job::Job;

const PLACES_AT_ONCE: usize = 1024;
const RAYS_AT_ONCE: usize = 128;
/// As in CesiumJS.
const RAY_WIDTH: f64 = 0.1;
/// Above the highest mountain.
const LOOKING_DOWN_FROM: f64 = 9000.0;
const ENDLESS: f64 = 1e11;

impl Engine {
    pub async fn query(&self, request: &QueryRequest) -> Result<Answers, Problem> {
        let (mut job, mut answers) = (Job::new(self, &request.subject, request.patience)?, Answers::default());
        let Queries { heights, surfaces, rays, sight_lines, places, preload, exclude, ray_width } = &request.queries;
        let body = job.subject.document.scene().body;
        let casting = Casting {
            width: ray_width.unwrap_or(RAY_WIDTH),
            excluded: exclude[..].into(),
            meets_globe: true,
            is_partial: job.is_partial(),
        };
        if let Some(places) = heights {
            answers.heights = Some(job.heights(places).await?);
        }
        if let Some(places) = surfaces {
            answers.surfaces = Some(job.surfaces(places, &casting).await?);
        }
        if let Some(rays) = rays {
            answers.rays = Some(job.cast(rays.iter().map(|ray| cast_of(body, ray)).collect(), &casting).await?);
        }
        if let Some(lines) = sight_lines {
            answers.sight_lines = Some(job.sight_lines(lines, &casting).await?);
        }
        if let Some(places) = places {
            let selection = job.select(Aim::within(job.is_partial(), [[0; 2]; 2]), |_| {}).await?;
            answers.places = Some(places.iter().map(|place| on_screen(&selection, place.on_earth())).collect());
        }
        for camera in preload.clone().unwrap_or_default() {
            let (size, aim) = (job.subject.size, Aim::picture(job.is_partial(), Effort::FULL));
            job.load(move |scene, sky, demand| select(&scene.seen_by(&camera), size, sky, aim, demand), |_| {}).await?;
            answers.preload.get_or_insert_default().push(job.progress.loaded);
        }
        Ok(Answers {
            missing: job.missing,
            preload: preload.as_ref().map(|_| answers.preload.unwrap_or_default()),
            ..answers
        })
    }
}

/// Their indices, along a curve that keeps neighbours together.
fn in_morton_order(places: impl Iterator<Item = Place>) -> Vec<usize> {
    let spread = |angle: f64| {
        let cell = ((angle / std::f64::consts::TAU).rem_euclid(1.0) * f64::from(u32::MAX)) as u64;
        (0..32).map(|bit| (cell >> bit & 1) << (2 * bit)).sum::<u64>()
    };
    let mut keyed = Vec::from_iter(places.map(|place| spread(place.longitude) | spread(place.latitude) << 1).zip(0..));
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, index)| index).collect()
}

fn cast_of(body: Body, query: &RayQuery) -> Cast {
    let (place, origin) = (query.origin.on_earth(), body.point_at(query.origin.on_earth()));
    let [heading, pitch] = [query.heading.map(|own| own.0), query.pitch.map(|own| own.0)]
        .map(|degrees| degrees.unwrap_or(0.0).to_radians());
    let way = match (query.direction, query.through) {
        (Some(parts), _) => DVec3::from(parts.map(|part| part.0)),
        (_, Some(other)) => body.point_at(other.on_earth()) - origin,
        _ => body.globe().world_from_local(place) * -rotation_of(heading, pitch, 0.0).z_axis,
    };
    Cast {
        ray: Ray { origin, direction: (way / way.abs().max_element()).normalize() },
        length: query.length.map_or(ENDLESS, |length| length.0),
    }
}

/// On the topmost pane that shows it, or else as the first would.
fn on_screen(selection: &Selection, place: Place) -> Option<ScreenPlace> {
    let on = |pane: &farglobe_draw::Pane| {
        let (view, size) = (&pane.list.view, DVec2::from(pane.list.view.size.map(f64::from)));
        // The 2D map repeats, and the nearest copy counts.
        let turns = if view.projection.is_globe() { [0.0; 3] } else { [0.0, -1.0, 1.0] };
        let copies = turns.map(|turns| {
            view.projection.project(Place { longitude: place.longitude + turns * std::f64::consts::TAU, ..place })
        });
        let point = copies
            .into_iter()
            .take(if view.frustum.orthographic { 3 } else { 1 })
            .min_by(|a, b| a.distance(view.eye).total_cmp(&b.distance(view.eye)))?;
        let (depth, at) = (view.depth_of(point), view.pixel_of(point));
        let pixel = at + DVec2::from(pane.corner.map(f64::from)) - 0.5;
        (depth > 0.0).then(|| ScreenPlace {
            pixel: pixel.into(),
            depth,
            inside: at.cmpge(DVec2::ZERO).all() && at.cmplt(size).all(),
        })
    };
    let panes = &selection.frame.panes;
    panes.iter().rev().filter_map(on).find(|found| found.inside).or_else(|| on(&panes[0]))
}

impl Job<'_> {
    pub(crate) async fn heights(&mut self, places: &[protocol::Place]) -> Result<Vec<f64>, Problem> {
        let (mut heights, is_partial) = (vec![0.0; places.len()], self.is_partial());
        for batch in in_morton_order(places.iter().map(|place| place.on_earth())).chunks(PLACES_AT_ONCE) {
            let some = Vec::from_iter(batch.iter().map(|&index| places[index].on_earth()));
            let found =
                self.load(move |scene, _, demand| terrain_heights(scene, &some, is_partial, demand), |_| {}).await?;
            batch.iter().zip(found).for_each(|(&index, height)| heights[index] = height);
        }
        Ok(heights)
    }

    /// The terrain's height is known without drawing, so rays look only for objects above it, unless it has holes.
    async fn surfaces(&mut self, places: &[protocol::Place], casting: &Casting) -> Result<Vec<Option<Hit>>, Problem> {
        let scene = self.subject.document.scene();
        let (meets_globe, exaggeration) = (scene.globe.show && scene.globe.is_clipped(), scene.exaggeration_on_globe());
        let [from, to] = [LOOKING_DOWN_FROM, -2.0 * LOOKING_DOWN_FROM].map(|height| exaggeration.of(height));
        let (from, to) = (
            if meets_globe { exaggeration.tallest_ground() } else { from.max(LOOKING_DOWN_FROM) },
            to.min(-2.0 * LOOKING_DOWN_FROM),
        );
        let grounds = if scene.globe.show && !meets_globe { Some(self.heights(places).await?) } else { None };
        let ground = |index: usize| grounds.as_ref().map(|heights| heights[index]);
        let body = self.subject.document.scene().body;
        let downwards = |(index, place): (usize, &protocol::Place)| {
            let top =
                Place { height: place.height.max(from).max(ground(index).unwrap_or(0.0) + 1.0), ..place.on_earth() };
            Cast {
                ray: Ray { origin: body.point_at(top), direction: -top.up() },
                length: top.height - ground(index).unwrap_or(to),
            }
        };
        let hits = self
            .cast(places.iter().enumerate().map(downwards).collect(), &Casting { meets_globe, ..casting.clone() })
            .await?;
        let on_top = |(index, (hit, place)): (usize, (Option<RayHit>, &protocol::Place))| {
            let bare = || Some(Hit { position: [place.longitude, place.latitude, ground(index)?], ..Hit::default() });
            hit.map(|own| own.hit).or_else(bare)
        };
        Ok(hits.into_iter().zip(places).enumerate().map(on_top).collect())
    }

    pub(crate) async fn cast(&mut self, casts: Vec<Cast>, casting: &Casting) -> Result<Vec<Option<RayHit>>, Problem> {
        let (scene, mut hits) = (self.subject.document.scene().clone(), Vec::from_iter(casts.iter().map(|_| None)));
        let mut left = &in_morton_order(casts.iter().map(|cast| scene.body.place_at(cast.ray.origin)))[..];
        while !left.is_empty() {
            let batch = &left[..left.len().min(RAYS_AT_ONCE)];
            let some: Arc<[Cast]> = batch
                .iter()
                .map(|&index| if casting.meets_globe { casts[index].stopped(&scene) } else { casts[index] })
                .collect();

            let (selection, touches) = loop {
                let (some, casting) = (some.clone(), casting.clone());
                let selection = Arc::new(
                    self.load(move |scene, sky, demand| select_rays(scene, &some, &casting, sky, demand), |_| {})
                        .await?,
                );
                match self.in_time(self.viewing.touch_rays(&selection)).await? {
                    Ok(touches) => break (selection, touches),
                    Err(failure) => self.retries.allow(failure)?,
                }
            };
            left = &left[touches.len()..];
            for ((&index, cast), (x, touch)) in batch.iter().zip(&*some).zip((0..).zip(touches)) {
                let touch = touch.filter(|touch| touch.depth <= cast.length);
                let is_met = casting.meets_globe || touch.is_some_and(|touch| touch.surface != Surface::Globe);
                let measured = |hit: Hit| {
                    let [longitude, latitude, height] = hit.position;
                    RayHit {
                        distance: scene
                            .body
                            .point_at(Place::from_degrees(longitude, latitude, height))
                            .distance(cast.ray.origin),
                        hit,
                    }
                };
                hits[index] = selection
                    .hit([x, 0], touch)
                    .filter(|_| is_met)
                    .map(measured)
                    .filter(|hit| hit.distance <= cast.length);
            }
        }
        Ok(hits)
    }
}
