//! Picks: the first thing under each pixel, or all of them.

use std::sync::Arc;

use farglobe_draw::{Hidden, Surface, Touch};
use farglobe_protocol::{Hit, PickRequest, Picks, Problem};
use farglobe_world::{Aim, Selection};

use crate::Engine;
use crate::job::Job;
use crate::render_thread::Failure;
use crate::viewing::Viewing;

impl Engine {
    pub async fn pick(&self, request: &PickRequest) -> Result<Picks, Problem> {
        let (mut job, pixels) = (Job::new(self, &request.subject, request.patience)?, &request.pixels);
        loop {
            let selection = Arc::new(job.select(Aim::pick(job.is_partial(), pixels), |_| {}).await?);
            let find = async {
                let (touches, mut drilled) = (
                    job.viewing.touch(&selection, pixels, &Hidden::default()).await?,
                    request.drill.map(|_| Vec::new()),
                );
                if let Some((most, drilled)) = request.drill.zip(drilled.as_mut()) {
                    for (&pixel, &touch) in pixels.iter().zip(&touches) {
                        drilled.push(drill(&job.viewing, &selection, pixel, touch, most).await?);
                    }
                }
                Ok((pixels.iter().zip(touches).map(|(&pixel, touch)| selection.hit(pixel, touch)).collect(), drilled))
            };
            match job.in_time(find).await? {
                Ok((hits, drilled)) => return Ok(Picks { hits, drilled, missing: job.missing }),
                Err::<_, Failure>(failure) => job.retries.allow(failure)?,
            }
        }
    }
}

/// Picks again and again, passing through each feature or object that has been found, until it meets the globe.
async fn drill(
    viewing: &Viewing,
    selection: &Arc<Selection>,
    pixel: [u32; 2],
    mut touch: Option<Touch>,
    most: usize,
) -> Result<Vec<Hit>, Failure> {
    let (mut hits, mut hidden) = (Vec::new(), Hidden::default());
    let Some((pane, _)) = selection.frame.locate(pixel) else { return Ok(hits) };
    let list = &selection.frame.panes[pane].list;
    loop {
        hits.extend(selection.hit(pixel, touch));
        match touch.filter(|_| hits.len() < most).and_then(|touch| Some((touch.surface, list.owner_of(touch.surface)?)))
        {
            None => return Ok(hits),
            Some((Surface::Mesh { draw, slot, .. }, _)) if list.meshes[draw].features().get(slot).id().is_some() => {
                hidden.features.push((draw, slot))
            }
            Some((_, owner)) => hidden.owners.push(owner.clone()),
        }
        touch = viewing.touch(selection, &[pixel], &hidden).await?[0];
    }
}
