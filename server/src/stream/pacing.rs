//! The frame rates that a session's settings ask for.

use std::time::Duration;

use farglobe_protocol::stream::StreamSettings;

fn frame_time(settings: StreamSettings, usual_fps: f64) -> Duration {
    Duration::from_secs_f64(1.0 / settings.fps.unwrap_or(usual_fps))
}

/// How long a frame may take at worst.
pub(super) fn budget(settings: StreamSettings) -> Duration {
    frame_time(settings, 33.0)
}

/// How long a frame should take, while that leaves a fair picture.
pub(super) fn ideal(settings: StreamSettings) -> Duration {
    frame_time(settings, 56.0)
}

/// The least time from one frame to the next, which is also the length of a step.
pub(super) fn period(settings: StreamSettings) -> Duration {
    frame_time(settings, 60.0)
}
