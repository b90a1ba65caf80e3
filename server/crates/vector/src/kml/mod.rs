//! KML 2.2 with Google's `gx` extensions: the tree of features.

mod geometry;
mod icon;
mod overlay;
mod style;
mod track;

use std::sync::Arc;

use farglobe_formats::xml::{self, Element};
use farglobe_protocol::object::Common;
use serde_json::{Map, Value};

use self::geometry::Drawing;
use self::style::Styles;
use crate::entity::{Entity, map_size};
use crate::meter::Meter;
use crate::time::{self, EVER, Interval};
use crate::{Document, Link, Result, excerpt, shapes};

const MAX_LINKS: usize = 1000;
const CONTAINERS: [&str; 3] = ["kml", "Document", "Folder"];
const LEAVES: [&str; 5] = ["Placemark", "GroundOverlay", "NetworkLink", "ScreenOverlay", "PhotoOverlay"];

pub fn read(bytes: &[u8], meter: &Meter) -> Result<Document> {
    let root = xml::parse(bytes, meter.claim).map_err(|error| error.to_string())?;
    if !is_feature(&root) {
        return Err(format!("its root element is {}, so this is not KML", excerpt(&root.name)));
    }
    let mut reader = Reader { styles: Styles::read(&root, meter)?, meter, document: Document::default() };
    reader.feature(&root, None)?;
    Ok(reader.document)
}

fn is_feature(element: &Element) -> bool {
    CONTAINERS.contains(&&*element.name) || LEAVES.contains(&&*element.name)
}

struct Reader<'a> {
    styles: Styles<'a>,
    meter: &'a Meter<'a>,
    document: Document,
}

impl Reader<'_> {
    fn feature(&mut self, element: &Element, inherited: Option<Interval>) -> Result<()> {
        if element.flag_of("visibility") == Some(false) {
            return Ok(());
        }
        let blame = |cause: String| {
            let name = element.text_of("name").map(|name| format!(" {}", excerpt(name))).unwrap_or_default();
            format!("line {}: {}{name}: {cause}", element.line, element.name)
        };
        let when = when(element).map_err(blame)?.or(inherited);
        if CONTAINERS.contains(&&*element.name) {
            return element
                .children
                .iter()
                .filter(|child| is_feature(child))
                .try_for_each(|child| self.feature(child, when));
        }
        match &*element.name {
            "NetworkLink" => self.link(element, when),
            "Placemark" | "GroundOverlay" => self.draw(element, when),
            _ => Err(unsupported("it")),
        }
        .map_err(blame)
    }

    fn link(&mut self, element: &Element, when: Option<Interval>) -> Result<()> {
        let Some(url) = ["Link", "Url"].iter().find_map(|name| element.child(name)?.text_of("href")) else {
            return Ok(());
        };
        if self.document.links.len() == MAX_LINKS {
            return Err(format!("a file may have {MAX_LINKS} links at most"));
        }
        self.document.span = time::span(when.into_iter().chain(self.document.span).flatten());
        let link = Link { url: url.into(), availability: when.map(|when| shapes::availability([when])) };
        self.meter.keep(2 * size_of::<Link>() + url.len()).map(|()| self.document.links.push(link))
    }

    fn draw(&mut self, element: &Element, when: Option<Interval>) -> Result<()> {
        let properties = properties(element);
        self.meter.keep(2 * size_of::<Entity>() + map_size(&properties))?;
        let common = Common {
            properties: (!properties.is_empty()).then(|| Arc::new(properties)),
            availability: when.map(|when| shapes::availability([when])),
            ..Common::default()
        };
        let style = self.styles.of(element, self.meter)?;
        let name = element.text_of("name").and_then(shapes::label_text);
        let mut drawing = Drawing { style, name, common, meter: self.meter, objects: Vec::new(), tethers: Vec::new() };
        if *element.name == *"Placemark" {
            element.children.iter().try_for_each(|child| drawing.geometry(child))?;
        } else {
            drawing.overlay(element)?;
        }
        let Drawing { mut objects, tethers, .. } = drawing;
        let spans = objects.iter().filter_map(|object| object.common.availability.as_deref());
        let times = spans.flatten().flatten().map(|time| time.unix_seconds);
        self.document.span = time::span(times.chain(self.document.span.into_iter().flatten()));
        objects.shrink_to_fit();
        if !objects.is_empty() {
            let id = element.attribute("id").map(Arc::from);
            self.document.entities.push(Entity { id, objects, changing: track::changing(tethers) });
        }
        Ok(())
    }
}

fn unsupported(what: &str) -> String {
    format!("{what} cannot be drawn: remove it, or set its visibility to 0")
}

/// What is stamped with a time stays from then on.
fn when(feature: &Element) -> Result<Option<Interval>> {
    let Some(element) = feature.child("TimeSpan").or_else(|| feature.child("TimeStamp")) else { return Ok(None) };
    let read = |name: &str| element.text_of(name).map(time::instant).transpose();
    let (start, stop) = (read("begin")?.or(read("when")?), read("end")?);
    Ok(start.or(stop).and_then(|_| time::hull([start.unwrap_or(EVER[0]), stop.unwrap_or(EVER[1])])))
}

fn properties(feature: &Element) -> Map<String, Value> {
    let own = ["name", "description"].into_iter().filter_map(|name| Some((name, feature.text_of(name)?)));
    let extended = feature.all("ExtendedData").flat_map(|extended| &extended.children);
    let fields = extended.flat_map(|field| match &*field.name {
        "SchemaData" => &field.children[..],
        _ => std::slice::from_ref(field),
    });
    let data = fields.filter_map(|field| match &*field.name {
        "Data" => Some((field.attribute("name")?, field.text_of("value").unwrap_or_default())),
        "SimpleData" => Some((field.attribute("name")?, field.text())),
        name => field.children.is_empty().then(|| (name, field.text())),
    });
    own.chain(data).map(|(name, text)| (name.to_owned(), text.into())).collect()
}
