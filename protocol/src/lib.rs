//! What clients and the service say to each other. No I/O and no GPU.

mod body;
mod camera;
mod clock;
mod document;
pub mod frame;
mod globe;
mod grant;
mod headers;
mod inspection;
mod job;
mod limits;
mod merge;
mod mode;
pub mod object;
mod objects;
mod openapi;
mod outline;
mod parse;
mod problem;
mod reply;
mod request;
mod scene;
mod sent;
pub mod stream;
mod upload;
mod values;

pub use camera::{Camera, CameraAxes, Frustum, Orthographic, Perspective, Pinhole, Planes, PoseMatrix};
pub use clock::Clock;
pub use document::Document;
pub use globe::terrain::{self, Terrain};
pub use globe::{Exaggeration, Globe, imagery, surface};
pub use grant::{SignRequest, SignedUrl, Ticket, TicketRequest};
pub use headers::Headers;
pub use inspection::{InspectRequest, Inspection, Role};
pub use job::{JobDescription, JobError, JobProgress, JobResult, JobState};
pub use limits::Limits;
pub use mode::{MapProjection, Mode, Morph};
pub use object::Object;
pub use objects::{Entry, Objects};
pub use openapi::{openapi, scene_schema};
pub use outline::{Outline, OutlineRequest};
pub use parse::parse;
pub use problem::{Problem, redact};
pub use reply::{Answers, Hit, Picks, RayHit, ScreenPlace, SessionDescription, SightLine, VoxelPlace};
pub use request::{
    DataFormat, Encoding, Flight, Format, NormalAxes, OnError, Output, Outputs, Patience, PickRequest, Queries,
    QueryRequest, RayQuery, RenderRequest, SessionRequest, Size, StreamRequest, Subject,
};
pub use request::{ImageUrl, Layout, MapGrid, PosterFormat, PosterRequest, Tile, TileSet};
pub use scene::{Antialias, Environment, Fog, Scene};
pub use sent::Sent;
pub use upload::{UploadedFile, UploadedFiles, check_upload_path};
pub use values::{Bounds, Color, Place, Time, Within};
