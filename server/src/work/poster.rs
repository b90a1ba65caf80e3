//! Posters, panoramas and maps, as work.

use farglobe_protocol::{Limits, PosterRequest, Problem, Sent};

use super::{Made, Work};

pub fn read(request: Sent, extension: Option<&str>, limits: Limits) -> Result<Work, Problem> {
    let request = PosterRequest::read(request, extension, limits)?;
    Ok(Work::new("parts", |engine, file, progress| async move {
        let missing = engine.poster(&request, file, |done, total| progress.set(done, total)).await?;
        Ok(Made::new(request.format.media_type(), missing))
    }))
}
