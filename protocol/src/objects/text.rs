//! What is learnt from an object's JSON without parsing it. The JSON is known to be well formed.

use crate::merge::CALLERS_OWN;

/// With the scene and its `objects`, it is as deep as a body may be.
pub(super) const DEEPEST: usize = 125;
pub(super) const TREE_VALUE_BYTES: usize = 128;

/// Its bytes, each with whether it is part of a string.
fn scan(text: &str) -> impl Iterator<Item = (u8, bool)> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.bytes().map(move |byte| {
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        (byte, is_quoted)
    })
}

/// Of any of these bytes, in strings too. It is far quicker than a scan.
fn count<const N: usize>(text: &str, bytes: [u8; N]) -> usize {
    let is_one = |byte: &u8| bytes.iter().fold(0, |found, other| found | u8::from(byte == other));
    text.as_bytes().chunks(u8::MAX.into()).map(|chunk| usize::from(chunk.iter().map(is_one).sum::<u8>())).sum()
}

/// Without the spaces between its tokens.
pub(super) fn compact(text: Box<str>) -> Box<str> {
    if count(&text, *b" \t\r\n") == 0 {
        return text;
    }
    let kept = scan(&text).filter(|(byte, is_quoted)| *is_quoted || !byte.is_ascii_whitespace()).map(|(byte, _)| byte);
    // It is copied to size: shrinking would riddle the heap.
    str::from_utf8(&Vec::from_iter(kept)).expect("only spaces were taken out").into()
}

pub(super) fn is_too_deep(text: &str) -> bool {
    let step = |(byte, is_quoted): (u8, bool)| match byte {
        b'[' | b'{' if !is_quoted => 1,
        b']' | b'}' if !is_quoted => -1,
        _ => 0,
    };
    let mut depth = 0;
    count(text, *b"[{") > DEEPEST
        && scan(text).any(|own| {
            depth += step(own);
            depth > DEEPEST as isize
        })
}

/// About what a member takes once it is read: some stay trees of values, and the rest become plain numbers.
pub(super) fn read_size(name: &str, text: &str) -> usize {
    const BEFORE_VALUES: [u8; 4] = *b",:[{";
    let each = if CALLERS_OWN.contains(&name) || name == "instances" { TREE_VALUE_BYTES } else { 16 };
    if count(text, *b"\"") == 0 {
        return each * (1 + count(text, BEFORE_VALUES));
    }
    let size = |(byte, is_quoted)| if is_quoted { 1 } else { each * usize::from(BEFORE_VALUES.contains(&byte)) };
    each + scan(text).map(size).sum::<usize>()
}
