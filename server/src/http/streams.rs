//! Opening a session's streams.

use axum::Extension;
use axum::extract::State;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::http::Uri;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderName};
use axum::response::IntoResponse;
use farglobe_protocol::stream::{Offer, STREAM_PROTOCOL};
use farglobe_protocol::{Problem, StreamRequest};

use super::connections::Connection;
use super::extract::{Watched, query};
use super::problem::Reply;
use super::{App, Life};
use crate::stream::{Viewer, mjpeg, socket};

/// All but a patch fit in this.
const SMALL_MESSAGE_BYTES: usize = 4096;

pub async fn socket(
    State(app): State<App>,
    Watched { session, view_only }: Watched,
    Extension(open): Extension<Connection>,
    uri: Uri,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Reply {
    let request = StreamRequest::from_query(query(&uri)?.into())?;
    if !request.codecs.jpeg && !farglobe_encode::HAS_H264 {
        return Err(Problem::invalid("codecs", "this build has no H.264").into());
    }
    let viewer = Viewer::join(&app.engine, session.clone(), &request, false)?;
    // After those, since a browser can read the reason only from a plain request.
    let refused = |rejection: WebSocketUpgradeRejection| {
        Problem::new(rejection.status().as_u16(), format!("this is a WebSocket: {rejection}"))
    };
    let upgrade = upgrade.map_err(refused)?.protocols([STREAM_PROTOCOL]);
    if upgrade.selected_protocol().is_none() && upgrade.requested_protocols().next().is_some() {
        return Err(Problem::new(400, format!("Sec-WebSocket-Protocol: this service speaks {STREAM_PROTOCOL}")).into());
    }
    if let Some(size) = request.size.filter(|_| !view_only) {
        session.resize(size).await?;
    }
    let most = if view_only { SMALL_MESSAGE_BYTES } else { app.max_body_bytes };
    Ok(upgrade.read_buffer_size(SMALL_MESSAGE_BYTES).max_frame_size(most).max_message_size(most).on_upgrade(
        async move |opened| {
            socket::run(opened, app.engine.clone(), viewer, view_only, app.reaches(Life::Closing)).await;
            drop(open);
        },
    ))
}

pub async fn mjpeg(State(app): State<App>, watched: Watched, uri: Uri) -> Reply {
    let mut request = StreamRequest::from_query(query(&uri)?.into())?;
    if request.codecs != Offer::JPEG {
        return Err(Problem::invalid("codecs", "can only be jpeg here").into());
    }
    // Players cannot follow a change of size.
    request.size.get_or_insert(watched.session.snapshot().subject.size);
    let unbuffered = (HeaderName::from_static("x-accel-buffering"), "no");
    let headers = [(CONTENT_TYPE, mjpeg::MEDIA_TYPE), (CACHE_CONTROL, "no-store"), unbuffered];
    Ok((headers, mjpeg::body(Viewer::join(&app.engine, watched.session, &request, true)?, app.reaches(Life::Closing)))
        .into_response())
}
