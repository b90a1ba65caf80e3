//! A service's own words.

use quick_xml::escape::unescape_with;
use serde_json::Value;

use crate::reader::text;

/// Error pages are short, and only so much of one is looked at.
const MAX_READ: usize = 64 << 10;
const MAX_LISTED: usize = 20;

/// What the bytes say, if they are an exception, an error page or a vector tile. The words may hold a key.
pub fn complaint(bytes: &[u8]) -> Option<String> {
    // A protocol buffer that starts with a vector tile's `layers`.
    if bytes.first() == Some(&0x1a) {
        return Some("is a vector tile, and only raster tiles can be drawn".into());
    }
    let text = text(&bytes[..bytes.len().min(MAX_READ)]);
    if text.starts_with('{') {
        let answer: Value = serde_json::from_str(&text).ok()?;
        let error = answer.get("error").filter(|error| error.is_object()).unwrap_or(&answer);
        let parts = ["error", "message", "msg", "detail", "details"].iter().filter_map(|name| error.get(name));
        let parts = parts.flat_map(|part| part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice));
        let mut words = Vec::from_iter(parts.filter_map(Value::as_str).filter(|part| !part.is_empty()));
        words.dedup();
        let code = error.get("code").map_or(String::new(), |code| format!(" {code}"));
        return (!words.is_empty()).then(|| format!("the service reported error{code}: {}", words.join(". ")));
    }
    let root = crate::xml::root_name(bytes)?;
    if root.ends_with("ExceptionReport") {
        let code =
            ["code=", "exceptionCode="].iter().find_map(|name| text.split_once(name)?.1.split(['"', '\'']).nth(1));
        let code = code.map_or(String::new(), |code| format!(" {code}"));
        return Some(format!("the service reported exception{code}: {}", plain_text(&text)));
    }
    let is_html = ["html", "head", "body", "title", "meta", "h1", "div", "p"].contains(&&*root.to_ascii_lowercase());
    is_html.then(|| format!("is an HTML page, which says: {}", plain_text(&text)))
}

/// What a browser would show of some HTML, on one line.
pub fn plain_text(html: &str) -> String {
    let (mut shown, mut rest) = (String::new(), html);
    while let Some(start) = rest.find('<') {
        shown += &rest[..start];
        rest = &rest[start + 1..];
        let opens = |name: &str| rest.get(..name.len()).is_some_and(|head| head.eq_ignore_ascii_case(name));
        if opens("![CDATA[") {
            let (data, after) = rest["![CDATA[".len()..].split_once("]]>").unwrap_or((&rest["![CDATA[".len()..], ""));
            shown += data;
            rest = after;
        } else if rest.starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c)) {
            let is_inline = ["a ", "/a>", "b>", "/b>", "i>", "/i>", "span", "/span"].into_iter().any(opens);
            let ends = [("!--", "-->"), ("script", "</script>"), ("style", "</style>")];
            let end = ends.iter().find(|(start, _)| opens(start)).map_or(">", |(_, end)| end);
            let found = rest.as_bytes().windows(end.len()).position(|part| part.eq_ignore_ascii_case(end.as_bytes()));
            if opens("img ") {
                shown.extend([" ", label_of(&rest[..found.unwrap_or(0)]).unwrap_or_default()]);
            }
            rest = found.map_or("", |at| &rest[at + end.len()..]);
            shown += if is_inline { "" } else { " " };
        } else {
            shown.push('<');
        }
    }
    shown += rest;
    let named = |name: &str| {
        let known = [("copy", "©"), ("reg", "®"), ("trade", "™"), ("nbsp", " "), ("mdash", "—"), ("ndash", "–")];
        let known = known.iter().find(|entity| entity.0 == name).map(|entity| entity.1);
        known.or_else(|| quick_xml::escape::resolve_xml_entity(name))
    };
    let words = shown.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    Vec::from_iter(words.map(|word| unescape_with(word, named).unwrap_or(word.into()))).join(" ")
}

/// The words that stand for a picture, such as a logo.
fn label_of(tag: &str) -> Option<&str> {
    let (_, value) = tag.split_once(" alt=").or_else(|| tag.split_once(" title="))?;
    value.split(value.chars().next().filter(|quote| "\"'".contains(*quote))?).nth(1)
}

/// The first few, with commas between them.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names = Vec::from_iter(names);
    match names.split_at_checked(MAX_LISTED) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ if names.is_empty() => "none".into(),
        _ => names.join(", "),
    }
}
