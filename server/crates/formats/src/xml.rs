//! XML as people save it. Namespaces are dropped unread, a stray `&` is text, and no DTD's entity is expanded.

use encoding_rs::Encoding;
use farglobe_memory::Claim;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::{Result, invalid};

const MAX_NESTING: usize = 100;

#[derive(Default)]
pub struct Element {
    pub name: Box<str>,
    pub line: usize,
    pub children: Vec<Element>,
    attributes: Vec<(String, String)>,
    text: String,
}

impl Element {
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| *child.name == *name)
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.all(name).next()
    }

    /// The first element along a path of names with slashes between them.
    pub fn at(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, Self::child)
    }

    /// The texts of the children of a name, apart from empty ones.
    pub fn texts_of<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.all(name).map(Self::text).filter(|text| !text.is_empty())
    }

    /// Its XLink, whatever the prefix.
    pub fn link(&self) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key.ends_with("href")).map(|(_, value)| value.trim())
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn text(&self) -> &str {
        self.text.trim()
    }

    /// `None` if it is empty.
    pub fn text_of(&self, name: &str) -> Option<&str> {
        self.child(name).map(Self::text).filter(|text| !text.is_empty())
    }

    pub fn number_of(&self, name: &str) -> Option<f64> {
        self.text_of(name)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn flag_of(&self, name: &str) -> Option<bool> {
        self.text_of(name).map(|text| text == "1" || text.eq_ignore_ascii_case("true"))
    }

    fn open(tag: &BytesStart, line: usize) -> Self {
        let mut attributes = tag.attributes();
        let attributes = attributes.with_checks(false).map_while(|attribute| attribute.ok());
        let attributes =
            attributes.map(|attribute| (attribute.key.0.to_owned(), unescaped(&attribute.value))).collect();
        Self { name: tag.name().0.rsplit(':').next().unwrap_or_default().into(), line, attributes, ..Self::default() }
    }
}

fn unescaped(text: &str) -> String {
    unescape(text).map_or_else(|_| text.to_owned(), Into::into)
}

/// What it declares. Files that declare UTF-8, or nothing, and are not, are nearly always from Windows.
fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    if bytes.starts_with(b"<\0") {
        return encoding_rs::UTF_16LE;
    } else if bytes.starts_with(b"\0<") {
        return encoding_rs::UTF_16BE;
    }
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let label = head.split_once("?>").and_then(|(head, _)| head.split_once("encoding")?.1.split(['"', '\'']).nth(1));
    match label.and_then(|label| Encoding::for_label(label.as_bytes())).map(Encoding::output_encoding) {
        Some(declared) if declared != encoding_rs::UTF_8 => declared,
        _ if str::from_utf8(bytes).is_ok() => encoding_rs::UTF_8,
        _ => encoding_rs::WINDOWS_1252,
    }
}

/// Without its prefix. Only the beginning is read.
pub(crate) fn root_name(bytes: &[u8]) -> Option<String> {
    let head = &bytes[..bytes.len().min(64 << 10)];
    let text = encoding_of(head).decode(head).0;
    let mut reader = quick_xml::Reader::from_str(Some(text.trim_start()).filter(|text| text.starts_with('<'))?);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => return Some(Element::open(&tag, 0).name.into()),
            Event::Eof => return None,
            _ => {}
        }
    }
}

/// The root element.
pub fn parse(bytes: &[u8], claim: &Claim) -> Result<Element> {
    let encoding = encoding_of(bytes);
    if encoding != encoding_rs::UTF_8 {
        claim.grow(3 * bytes.len())?;
    }
    let text = encoding.decode(bytes).0;
    let text = text.trim_start_matches('\u{feff}');
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut line) = (Vec::<Element>::new(), 1);
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|error| invalid!("line {line}: bad XML: {error}"))?;
        let source = text.get(start..reader.buffer_position() as usize).unwrap_or_default();
        claim.grow(2 * source.len())?;
        match (event, open.last_mut()) {
            (Event::Start(tag), _) => {
                if open.len() == MAX_NESTING {
                    return Err(invalid!("line {line}: elements are nested more than {MAX_NESTING} deep"));
                }
                claim.grow(2 * size_of::<Element>() * (1 + source.matches('=').count()))?;
                open.push(Element::open(&tag, line));
            }
            (Event::End(_), _) => {
                let mut element = open.pop().unwrap_or_default();
                element.children.shrink_to_fit();
                let Some(parent) = open.last_mut() else { return Ok(element) };
                // The HTML of a KML description is often not escaped.
                if *parent.name == *"description" {
                    parent.text += &element.text;
                }
                parent.children.push(element);
            }
            (Event::Text(_), Some(element)) if element.text.is_empty() => element.text += source.trim_start(),
            (Event::Text(_), Some(element)) => element.text += source,
            (Event::GeneralRef(_), Some(element)) => element.text += &unescaped(source),
            (Event::CData(_), Some(element)) => {
                element.text +=
                    source.strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>")).unwrap_or(source)
            }
            (Event::Eof, Some(element)) => {
                return Err(invalid!(
                    "line {}: the file ends before {:?} is closed",
                    element.line,
                    String::from_iter(element.name.chars().take(80))
                ));
            }
            (Event::Eof, None) => return Err(invalid!("it has no XML element")),
            _ => {}
        }
        line += source.matches('\n').count();
    }
}
