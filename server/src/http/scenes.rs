//! The calls under `/v1/scenes`: pictures and tiles of the scenes that the operator has named.

use axum::Json;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, HOST};
use axum::http::{HeaderMap, Uri};
use axum::response::IntoResponse;
use farglobe_protocol::{Bounds, ImageUrl, Patience, Problem, Subject, Tile, TileSet};
use farglobe_world::framing;
use serde_json::json;
use url::{Url, form_urlencoded};

use super::App;
use super::caching::Conditional;
use super::problem::Reply;
use crate::scenes::tile_json;
use crate::signing::{CREDENTIALS, parameters_of};

/// The scene's name, the rest of the path, and the parameters.
fn parts_of(uri: &Uri) -> (&str, &str, Vec<(String, String)>) {
    let (name, rest) = uri.path().trim_start_matches("/v1/scenes/").split_once('/').unwrap_or_default();
    (name, rest, parameters_of(uri.query().unwrap_or("")))
}

pub async fn list(State(app): State<App>) -> Reply {
    Ok(([(CACHE_CONTROL, "no-store")], Json(json!({"scenes": app.scenes.names().await?}))).into_response())
}

pub async fn image(State(app): State<App>, call: Conditional, uri: Uri) -> Reply {
    let (name, _, parameters) = parts_of(&uri);
    let scene = app.scenes.get(name).await?;
    let ImageUrl { mut request, bounds, outermost } = ImageUrl::read(&scene.document, &parameters)?;
    let format = request.encoding.format;
    let draw = async {
        if let (Some(bounds), subject) = (bounds, &mut request.subject) {
            let (mut probe, patience) = (app.engine.probe(), request.patience.timeout());
            let mut ground = probe.ground_in(subject, bounds, patience).await;
            for ([x, y], height) in outermost {
                ground = ground.max(match height {
                    Some(height) => height,
                    None => probe.ground_in(subject, Bounds([x, y, x, y]), patience).await,
                });
            }
            subject.document =
                subject.document.seen_by(framing(subject.document.scene(), subject.size, bounds, ground))?;
        }
        app.engine.render(&request, |_| {}).await
    };
    call.answer(Some(&scene), format, draw).await
}

pub async fn tile(State(app): State<App>, call: Conditional, uri: Uri) -> Reply {
    let (name, rest, parameters) = parts_of(&uri);
    if let Some((name, _)) = parameters.first() {
        return Err(Problem::invalid(name, "unknown parameter: a tile takes none").into());
    }
    let absent = || Problem::new(404, format!("{rest}: no such tile; they are Z/X/Y.png, .jpg or .webp, to zoom 24"));
    let (tile, scene) = (Tile::at(rest.trim_start_matches("tiles/")).ok_or_else(absent)?, app.scenes.get(name).await?);
    let subject = Subject { document: scene.document.clone(), size: tile.size(), uploads: None };
    let draw = app.engine.map_tile(&subject, tile.grid(), tile.encoding(), Patience::default());
    call.answer(Some(&scene), tile.encoding().format, draw).await
}

pub async fn describe_tiles(State(app): State<App>, headers: HeaderMap, uri: Uri) -> Reply {
    let (name, _, parameters) = parts_of(&uri);
    let (set, scene) = (TileSet::read(&parameters)?, app.scenes.get(name).await?);
    // The signature that let this call in is good for the tiles too.
    let proof =
        form_urlencoded::parse(uri.query().unwrap_or("").as_bytes()).filter(|(name, _)| CREDENTIALS.contains(&&**name));
    let proof = form_urlencoded::Serializer::new(String::new()).extend_pairs(proof).finish();
    let before = format!("{}/v1/scenes/{name}/tiles/", root_of(&headers)?);
    let after = if proof.is_empty() { proof } else { format!("?{proof}") };
    let description = tile_json(&app.engine, (name, scene.document), set, [&before, &after]).await?;
    Ok(([(CACHE_CONTROL, "no-store")], Json(description)).into_response())
}

/// The service's URL as its caller knows it, since TileJSON's URLs have to be whole.
fn root_of(headers: &HeaderMap) -> Result<String, Problem> {
    let first = |name: &str| Some(headers.get(name)?.to_str().ok()?.split(',').next()?.trim());
    let scheme = if first("x-forwarded-proto") == Some("https") { "https" } else { "http" };
    let root = Url::parse(&format!("{scheme}://{}", first(HOST.as_str()).unwrap_or_default()));
    let mut root = root.map_err(|error| Problem::new(400, format!("Host: {error}")))?;
    root.set_path(first("x-forwarded-prefix").unwrap_or_default());
    Ok(root.as_str().trim_end_matches('/').into())
}
