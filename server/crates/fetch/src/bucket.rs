//! Signing requests to S3 and its like.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use url::Url;

/// As Signature Version 4 writes an object's key.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');
/// Room for clocks that differ.
const SIGNATURE_SECONDS: u64 = 900;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Keys {
    pub(crate) id: String,
    pub(crate) secret: String,
    pub(crate) session_token: Option<String>,
    pub(crate) region: String,
}

impl Keys {
    /// The query is dropped, since it could ask for other things than an object's bytes.
    pub(crate) fn sign(&self, url: &Url) -> Url {
        let mut url = url.clone();
        url.set_path(&percent_encode(&Vec::from_iter(percent_decode_str(url.path())), ESCAPED).to_string());
        url.set_query(None);
        let (now, none) = (jiff::Timestamp::now(), std::iter::empty());
        rusty_s3::signing::sign(
            &now,
            rusty_s3::Method::Get,
            url,
            &self.id,
            &self.secret,
            self.session_token.as_deref(),
            &self.region,
            SIGNATURE_SECONDS,
            none.clone(),
            none,
        )
    }
}
