//! Why a server refused, in its own words and without our keys.

use std::io::Read;
use std::time::Duration;

use farglobe_formats::service::plain_text;
use reqwest::Response;
use serde_json::Value;

use crate::{Fault, LoadError, Location};

const MAX_BODY_BYTES: usize = 16 << 10;
const LONGEST_READ: Duration = Duration::from_secs(2);
const MAX_WORDS_CHARS: usize = 300;

/// Of a body that is not content.
pub(super) async fn beginning_of(mut response: Response) -> Vec<u8> {
    let mut bytes = Vec::new();
    let read = async {
        while bytes.len() < MAX_BODY_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            bytes.extend_from_slice(&chunk);
        }
    };
    let _ = tokio::time::timeout(LONGEST_READ, read).await;
    bytes
}

pub(super) async fn explain(location: &Location, response: Response) -> LoadError {
    let (status, mut body, mut inflated) = (response.status(), beginning_of(response).await, Vec::new());
    let _ = flate2::read::GzDecoder::new(&body[..]).take(MAX_BODY_BYTES as u64).read_to_end(&mut inflated);
    if !inflated.is_empty() {
        body = inflated;
    }
    let words = location.hide_secrets_in(&words_of(&body).unwrap_or_default());
    let words = String::from_iter(words.chars().take(MAX_WORDS_CHARS));
    let cause = match words.is_empty() || status.to_string().ends_with(&words) {
        true => format!("the server answered {status}"),
        false => format!("the server answered {status}: {words}"),
    };
    LoadError { found_nothing: status.is_client_error(), ..LoadError::new(Fault::Source, location, cause) }
}

fn words_of(body: &[u8]) -> Option<String> {
    let text = body.utf8_chunks().next()?.valid().trim_start_matches('\u{feff}').trim();
    if text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
        return None;
    }
    if let Ok(document) = serde_json::from_str::<Value>(text) {
        let places = ["/error/message", "/message", "/detail", "/error_description", "/error", "/msg", ""];
        return places.iter().find_map(|place| document.pointer(place)?.as_str()).map(plain_text);
    }
    if !text.starts_with('<') {
        return Some(plain_text(text));
    }
    // S3, the OGC's services, and pages.
    ["Message>", "ExceptionText>", "<ServiceException>", "<ServiceException ", "<title>", "<h1>"].iter().find_map(
        |tag| {
            let (_, inside) = text[text.find(tag)?..].split_once('>')?;
            Some(plain_text(inside.split_once("</")?.0))
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_body_gives_its_message() {
        for body in [
            r#"{"code": "InvalidCredentials", "message": "No way"}"#,
            r#"{"error": {"code": 400, "message": "No way"}}"#,
            "<?xml version='1.0'?><Error><Code>X</Code><Message>No way</Message><AWSAccessKeyId>K</AWSAccessKeyId>",
            "<ServiceExceptionReport v='1'><ServiceException code='X'>\nNo way\n</ServiceException>",
            "<html><head><title>No way</title></head><body>More</body>",
            "No way\n",
        ] {
            assert_eq!(words_of(body.as_bytes()).unwrap(), "No way", "{body}");
        }
        assert_eq!(words_of(b"GIF89a\x01\0"), None);
    }

    #[test]
    fn any_body_can_be_read_and_keeps_no_secret() {
        let pieces = ["<", ">", "</", "<img alt=", "\"", "'", "&", "&#", ";", "é", " ", "<title>", "SECRET", "{", "a"];
        let location = Location::parse("https://a.test/?key=SECRET").unwrap();
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..5000 {
            let body = String::from_iter((0..random.usize(..14)).map(|_| random.choice(pieces).unwrap()));
            let words = words_of(body.as_bytes()).unwrap_or_default();
            assert!(!location.hide_secrets_in(&words).contains("SECRET"), "{body}");
        }
    }
}
