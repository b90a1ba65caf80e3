//! What must be known before XML is parsed: the parser recurses, and expands entities.

use super::{MAX_BYTES, MAX_DEPTH};

pub fn check(text: &str) -> Result<(), String> {
    let (mut rest, mut depth, mut longest_entity) = (text, 0usize, 0);
    while let Some((_, tag)) = rest.split_once('<') {
        let unparsed = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
        if let Some((inside, end)) = unparsed.iter().find_map(|(start, end)| Some((tag.strip_prefix(start)?, end))) {
            rest = inside.split_once(end).map_or("", |(_, after)| after);
            continue;
        }
        let (tag, after) = tag.split_at(tag_length(tag)?);
        rest = after;
        if tag.starts_with("!ENTITY") {
            if tag.contains('&') {
                return Err("the SVG has an entity that holds another".into());
            }
            longest_entity = longest_entity.max(tag.len());
        } else if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.starts_with('!') && !tag.ends_with('/') {
            depth += 1;
        }
        if depth > MAX_DEPTH {
            return Err(format!("the SVG is nested over {MAX_DEPTH} deep"));
        }
    }
    if longest_entity * text.matches('&').count() > MAX_BYTES {
        return Err(format!("the SVG's entities could expand to over {} MiB", MAX_BYTES >> 20));
    }
    Ok(())
}

fn tag_length(tag: &str) -> Result<usize, String> {
    let mut quote = None;
    for (at, byte) in tag.bytes().enumerate() {
        match (quote, byte) {
            (None, b'>' | b'<') => return Ok(at),
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(_), b'<') => return Err("bad SVG: an attribute or an entity holds a '<'".into()),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    Ok(tag.len())
}
