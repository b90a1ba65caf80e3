//! The HTTP interface.

mod access;
mod assets;
mod caching;
mod connections;
mod extract;
mod files;
mod gallery;
mod grants;
mod guard;
mod jobs;
mod observe;
mod probes;
mod problem;
mod rate;
mod relay;
mod routing;
mod scenes;
mod sessions;
mod stills;
mod streams;
mod unread;
mod viewer;

use std::path::PathBuf;
use std::sync::Arc;

use axum::http::{Method, Uri};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::IntoResponse;
use axum::routing::{get, post, put};
use axum::{Json, Router};
use farglobe_engine::Engine;
use farglobe_protocol::{Problem, openapi, scene_schema};
use futures_util::future::{BoxFuture, Shared};
use tokio::sync::watch;
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;

pub use access::Access;
pub use connections::listen;
use problem::Refusal;
pub use relay::send;

use crate::scenes::Scenes;
use crate::sessions::Sessions;
use crate::work::Jobs;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Life {
    Serving,
    /// Not ready, and serving still.
    Draining,
    /// Finishing what was accepted. Viewers are told to reconnect.
    Closing,
    GivingUp,
}

#[derive(Clone)]
pub struct App {
    pub engine: Engine,
    /// Ends when the engine has warmed up.
    pub warm: Shared<BoxFuture<'static, ()>>,
    pub sessions: Arc<Sessions>,
    pub jobs: Arc<Jobs>,
    pub scenes: Arc<Scenes>,
    pub validators: Arc<caching::Validators>,
    pub access: Arc<Access>,
    pub assets: Option<PathBuf>,
    pub source_names: Arc<[String]>,
    /// Of a request, or a message on a stream.
    pub max_body_bytes: usize,
    pub life: watch::Receiver<Life>,
}

impl App {
    fn reaches(&self, stage: Life) -> impl Future<Output = ()> + Send + use<> {
        let mut life = self.life.clone();
        async move { _ = life.wait_for(|&now| now >= stage).await }
    }
}

fn router(app: App) -> Router {
    let session = Router::new()
        .route("/v1/sessions/{id}", get(sessions::describe).delete(sessions::delete))
        .route("/v1/sessions/{id}/scene", get(sessions::scene).put(sessions::replace).patch(sessions::patch))
        .route("/v1/sessions/{id}/outline", get(sessions::outline))
        .route("/v1/sessions/{id}/frame", get(sessions::frame))
        .route("/v1/sessions/{id}/pick", post(sessions::pick))
        .route("/v1/sessions/{id}/query", post(sessions::ask))
        .route("/v1/sessions/{id}/inspect", post(assets::inspect_in_session))
        .route("/v1/sessions/{id}/files", get(files::list))
        .route("/v1/sessions/{id}/tickets", post(grants::ticket))
        .route("/v1/sessions/{id}/stream", get(streams::socket))
        .route("/v1/sessions/{id}/stream.mjpeg", get(streams::mjpeg))
        .route_layer(from_fn_with_state(app.clone(), routing::to_owner));
    let file = Router::new()
        .route("/v1/sessions/{id}/files/{*path}", put(files::put).delete(files::delete))
        .route_layer(from_fn_with_state(app.clone(), routing::to_owner))
        .route_layer(from_fn_with_state(app.clone(), extract::read_upload));
    let job = Router::new()
        .route("/v1/jobs/{id}", get(jobs::describe).delete(jobs::delete))
        .route("/v1/jobs/{id}/result", get(jobs::result))
        .route_layer(from_fn_with_state(app.clone(), jobs::to_owner));
    let api = session
        .merge(job)
        .route("/v1/jobs", post(jobs::create))
        .route("/v1/render", get(stills::render_from_query).post(stills::render))
        .route("/v1/pick", post(stills::pick))
        .route("/v1/query", post(stills::ask))
        .route("/v1/sign", post(grants::sign))
        .route("/v1/scenes", get(scenes::list))
        .route("/v1/scenes/{name}/image", get(scenes::image))
        .route("/v1/scenes/{name}/tiles.json", get(scenes::describe_tiles))
        .route("/v1/scenes/{name}/tiles/{*tile}", get(scenes::tile))
        .route("/v1/assets", get(assets::list))
        .route("/v1/inspect", post(assets::inspect))
        .route("/v1/sessions", post(sessions::create))
        .route_layer(from_fn_with_state(app.clone(), extract::read_body))
        .merge(file)
        .route_layer(from_fn_with_state(app.clone(), access::admit));
    let layers = ServiceBuilder::new()
        .layer(from_fn(observe::record))
        .layer(from_fn(unread::close_after_unread_body))
        .layer(CatchPanicLayer::custom(|_| {
            Refusal(Problem::new(500, "the request failed; see the log")).into_response()
        }))
        .layer(from_fn_with_state(app.clone(), guard::only_known_sites))
        .layer(guard::cors(&app.access))
        .layer(from_fn_with_state(app.clone(), probes::refuse_when_giving_up));
    api.merge(viewer::routes())
        .merge(gallery::routes())
        .route("/healthz", get(probes::health))
        .route("/readyz", get(probes::readiness))
        .route("/metrics", get(probes::metrics))
        .route("/openapi.json", get(async || Json(openapi())))
        .route("/scene.schema.json", get(async || Json(scene_schema())))
        .fallback(async |uri: Uri| Refusal(Problem::new(404, format!("there is nothing at {}", uri.path()))))
        .method_not_allowed_fallback(async |method: Method, uri: Uri| {
            Refusal(Problem::new(405, format!("{} does not take {method}", uri.path())))
        })
        .layer(layers)
        .with_state(app)
}
