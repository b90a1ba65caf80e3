//! Data outputs. They come from the id pass, by the very code that answers picks.

mod grids;
pub(crate) mod reports;

use std::sync::Arc;

use farglobe_draw::{Hidden, Patch};
use farglobe_encode::encode_grid;
use farglobe_protocol::{DataFormat, Output, Outputs, Problem, Size};
use farglobe_world::{Aim, Selection};
use serde_json::Value;

use grids::Grids;

use crate::job::Job;
use crate::render_thread::Failure;
use crate::{Engine, Progress};

pub struct File {
    pub name: String,
    pub(crate) media_type: &'static str,
    pub bytes: Vec<u8>,
}

impl File {
    pub(crate) fn new(output: Output, media_type: &'static str, bytes: Vec<u8>) -> Self {
        let extension = media_type.rsplit(['/', '-']).next().unwrap_or_default();
        Self {
            name: format!("{}.{extension}", serde_json::json!(output).as_str().unwrap_or_default()),
            media_type,
            bytes,
        }
    }

    pub(crate) fn json(output: Output, value: &Value) -> Self {
        Self::new(output, "application/json", value.to_string().into_bytes())
    }
}

/// The numbers, their files, and the archive of those.
pub(crate) fn bytes_to_make(wanted: &[Output], size: Size) -> usize {
    let own = |output: &Output| match output {
        Output::Position | Output::Ecef => 24,
        Output::Normals => 12,
        _ => 4 * usize::from(output.is_grid()),
    };
    2 * wanted.iter().map(own).sum::<usize>() * size.pixels().map(|side| side as usize).iter().product::<usize>()
}

pub(crate) fn blocks_of(selection: &Selection) -> Vec<Patch> {
    let of_pane = |(pane, own): (usize, &farglobe_draw::Pane)| {
        let whole = own.list.view.size;
        let starts = move |axis: usize| (0..whole[axis]).step_by(Patch::BLOCK as usize);
        let patch = move |corner: [u32; 2]| Patch {
            pane,
            corner,
            size: [0, 1].map(|axis| (whole[axis] - corner[axis]).min(Patch::BLOCK)),
        };
        starts(1).flat_map(move |y| starts(0).map(move |x| patch([x, y])))
    };
    selection.frame.panes.iter().enumerate().flat_map(of_pane).collect()
}

impl Engine {
    /// All but the picture and the report.
    pub(crate) async fn data(
        &self,
        job: &mut Job<'_>,
        outputs: &Outputs,
        progress: impl Fn(Progress),
    ) -> Result<Vec<File>, Problem> {
        let (wanted, size) = (outputs.list(), job.subject.size.pixels());
        let needs_ids = wanted.iter().any(|&output| output.is_grid() || output == Output::Legend);
        let (selection, grids) = loop {
            let aim = Aim::within(job.is_partial(), [[0; 2], if needs_ids { size } else { [0; 2] }]);
            let selection = Arc::new(job.select(aim, &progress).await?);
            let fill = async {
                let mut grids = Grids::new(&wanted, outputs.normal_axes, &selection);
                for patch in blocks_of(&selection).into_iter().filter(|_| needs_ids) {
                    let touched = job.viewing.touch_patch(&selection, patch, &Hidden::default()).await?;
                    let selection = selection.clone();
                    let filled =
                        self.0.encoders.run(move || grids.fill(&selection, patch, touched.as_ref()).map(|()| grids));
                    grids =
                        filled.await.map_err(|error| Problem::new(500, error)).flatten().map_err(Failure::Refused)?;
                }
                Ok(grids)
            };
            match job.in_time(fill).await? {
                Ok(grids) => break (selection, grids),
                Err::<_, Failure>(failure) => job.retries.allow(failure)?,
            }
        };
        let mut files = Vec::from_iter(
            wanted.contains(&Output::Camera).then(|| File::json(Output::Camera, &reports::cameras(&selection))),
        );
        let ((grids, legend), format) = (grids.finish(), outputs.data_format);
        files.extend(wanted.contains(&Output::Legend).then(|| File::json(Output::Legend, &legend)));
        for (output, grid) in grids {
            let bytes = job.in_time(self.encode(move || encode_grid(&grid, size, format))).await??;
            files.push(File::new(
                output,
                if format == DataFormat::Npy { "application/x-npy" } else { "image/tiff" },
                bytes,
            ));
        }
        Ok(files)
    }
}
