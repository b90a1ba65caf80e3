//! The files that a client uploads to its session.

use schemars::JsonSchema;
use serde::Serialize;

use crate::Problem;

const MAX_PATH_BYTES: usize = 1024;

#[derive(Serialize, JsonSchema)]
pub struct UploadedFiles {
    /// In the order of their paths.
    pub files: Vec<UploadedFile>,
}

#[derive(Serialize, JsonSchema)]
pub struct UploadedFile {
    pub path: String,
    /// Bytes.
    pub size: usize,
}

/// Refuses a path that no URL could name.
pub fn check_upload_path(path: &str) -> Result<(), Problem> {
    let fault = if path.len() > MAX_PATH_BYTES {
        format!("is longer than {MAX_PATH_BYTES} bytes")
    } else if path.contains(|c: char| c.is_control() || c == '\\') {
        format!("{path:?} holds a backslash or a control character")
    } else if path.split('/').any(|name| matches!(name, "" | "." | "..")) {
        format!("{path:?} has a part that is empty or only one or two dots")
    } else {
        return Ok(());
    };
    Err(Problem::invalid("path", fault))
}
