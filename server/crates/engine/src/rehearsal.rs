//! Warming the commonest pipelines. A CPU adapter compiles one at its first real draw, in up to 100 ms.

use std::time::Duration;

use farglobe_protocol::RenderRequest;
use serde_json::json;

use crate::Engine;

const POLL: Duration = Duration::from_millis(50);
/// A service that is never idle warms itself.
const MAX_POLLS: u32 = 20;

impl Engine {
    /// Draws a few small pictures, each when no request is in progress.
    pub async fn rehearse(&self) {
        let near_ground = json!({"position": [0, 0, 3000], "pitch": -15});
        for (camera, antialias) in
            [json!({}), near_ground].iter().flat_map(|camera| [(camera, "msaa4"), (camera, "none")])
        {
            for _ in (0..MAX_POLLS).take_while(|_| self.queued() > 0) {
                tokio::time::sleep(POLL).await;
            }
            let request = json!({"width": 96, "height": 64, "scene": {"camera": camera, "antialias": antialias}});
            let request = RenderRequest::from_json(request).expect("a valid request");
            if let Err(problem) = self.render(&request, |_| {}).await {
                tracing::warn!(%problem, "warming up failed");
            }
        }
    }
}
