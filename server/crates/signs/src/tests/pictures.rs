use std::io::Cursor;
use std::sync::Arc;

use farglobe_memory::{Claim, Ledger};
use image::{ImageFormat, Rgba, RgbaImage};

use super::*;
use crate::Picture;

const RED: [u8; 4] = [255, 0, 0, 255];

fn parse(bytes: &[u8]) -> Result<Picture, String> {
    Picture::parse(bytes, &Claim::unlimited())
}

fn svg(body: &str) -> Result<Picture, String> {
    parse(format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20">{body}</svg>"#).as_bytes())
}

fn png(width: u32, height: u32, color: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    RgbaImage::from_fn(width, height, |x, y| Rgba(color(x, y))).write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

#[track_caller]
fn assert_refused(outcome: Result<Picture, String>, naming: &str) {
    let cause = outcome.err().expect("it is refused");
    assert!(cause.contains(naming), "{cause}");
}

#[test]
fn a_raster_is_reduced_without_hidden_colours_and_never_enlarged() {
    let file = png(90, 60, |x, _| if x % 2 == 0 { RED } else { [0, 255, 0, 0] });
    let picture = parse(&file).unwrap();
    let small = picture.sign([30, 20]).unwrap();
    assert_eq!((small.size, small.bitmap.width, small.bitmap.height), ([90.0, 60.0], 30, 20));
    pixel(&small, 15, 10).into_iter().zip([128, 0, 0, 128]).for_each(|(got, wanted)| assert_near(got, wanted, 4.0));
    let whole = picture.sign([500, 500]).unwrap();
    assert!(whole.bitmap == picture.mipmaps().unwrap()[0] && Arc::ptr_eq(&whole, &picture.sign([90, 60]).unwrap()));
    assert_eq!(picture.sign([0, 0]).unwrap().bitmap.width, 1);
    assert!(Picture::parse(&file, &Ledger::new(1000).claim()).is_err());
    assert_refused(parse(b"plain text"), "GIF or SVG");
}

#[test]
fn a_gif_is_its_first_frame_in_its_place() {
    let mut encoder = gif::Encoder::new(Vec::new(), 4, 3, &[255, 0, 0, 0, 0, 255]).unwrap();
    for index in [0, 1] {
        let frame =
            gif::Frame { left: 2, top: 1, width: 1, height: 1, buffer: vec![index].into(), ..Default::default() };
        encoder.write_frame(&frame).unwrap();
    }
    let sign = parse(&encoder.into_inner().unwrap()).unwrap().sign([4, 3]).unwrap();
    assert_eq!((sign.size, bounds(&sign, is_inked), pixel(&sign, 2, 1)), ([4.0, 3.0], [2, 1, 3, 2], RED));
}

#[test]
fn an_svg_is_drawn_at_the_size_asked() {
    let picture = svg(r#"<rect x="10" y="5" width="10" height="10" fill="red"/>"#).unwrap();
    let sign = picture.sign([400, 100]).unwrap();
    assert_eq!((sign.size, bounds(&sign, |pixel| pixel == RED)), ([40.0, 20.0], [100, 25, 200, 75]));
    assert_eq!(picture.sign([8000, 4000]).unwrap().bitmap.height, 1024);
    let levels = picture.mipmaps().unwrap();
    assert_eq!((levels[0].width, levels[0].height, levels.len()), (1024, 512, 11));
}

#[test]
fn svg_text_has_the_fonts_of_labels() {
    let sign = svg(r#"<text y="15" font-size="10">HH</text>"#).unwrap().sign([400, 200]).unwrap();
    let [left, _, right, baseline] = bounds(&sign, is_inked);
    assert_near(left + right, 2.0 * 72.2, 2.0);
    assert_eq!(baseline, 150);
    assert!(svg("<text>سعيد</text><text>東京</text><text>\u{1f9d1}</text>").is_ok());
    assert_refused(svg("<text>\u{10fffd}</text>"), "U+10FFFD");
}

#[test]
fn an_svg_has_only_the_images_that_it_holds() {
    let encoded: String = png(1, 1, |_, _| RED).iter().map(|byte| format!("%{byte:02x}")).collect();
    let image = |href: &str| svg(&format!(r#"<image width="20" height="20" href="{href}"/>"#));
    assert_eq!(pixel(&image(&format!("data:image/png,{encoded}")).unwrap().sign([40, 20]).unwrap(), 10, 10), RED);
    assert_refused(image(concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/moon.jpg")), "data: URL");
    assert_refused(image(&format!("data:image/png,{}", &encoded[..120])), "an image in the SVG");
}

#[test]
fn an_editors_svg_is_within_the_limits() {
    let file = r##"<?xml version="1.0"?><!-- it's <made> --><!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">]>
        <svg xmlns="&ns;" viewBox="0 0 24 24"><style><![CDATA[ svg > .a { fill: url(#g); filter: url(#f) } ]]></style>
        <linearGradient id="g"><stop stop-color="red"/></linearGradient><filter id="f"><feDropShadow/></filter>
        <circle class="a" cx="12" cy="12" r="10"/></svg>"##;
    assert_eq!(pixel(&parse(file.as_bytes()).unwrap().sign([1024; 2]).unwrap(), 512, 512), RED);
}

#[test]
fn an_svg_over_a_limit_is_refused_by_name() {
    let chain = |link: fn(u32, u32) -> String| String::from_iter((1..30).map(|n| link(n, n - 1)));
    let filtered = |inside: &str| svg(&format!(r#"<filter id="f">{inside}</filter><circle r="20" filter="url(#f)"/>"#));
    assert_refused(svg(&" ".repeat(4 << 20)), "4 MiB");
    assert_refused(svg(&"<g>".repeat(100_000)), "nested over 64");
    assert_refused(svg(r##"<g id="a"><use href="#a"/></g>"##), "circular");
    assert_refused(svg(&chain(|n, m| format!(r##"<g id="{n}"><use href="#{m}"/><use href="#{m}"/></g>"##))), "expands");
    let markers = chain(|n, m| {
        format!(
            r#"<style>.c{n} {{ marker: url(#m{m}) }}</style><marker id="m{n}"><path class="c{n}" d="M0 0H1V1"/></marker>"#
        )
    });
    assert_refused(svg(&markers), "expands");
    let nest = format!("{}{}", "<g>".repeat(50), "</g>".repeat(50));
    assert_refused(svg(&format!("<style>a {} {{ fill: red }}</style>{nest}", "g ".repeat(20))), "style sheet");
    assert_refused(parse(br#"<!DOCTYPE svg [<!ENTITY a "a"><!ENTITY b "&a;&a;">]><svg>&b;</svg>"#), "entity");
    assert_refused(filtered(&"<feOffset/>".repeat(65)), "64 primitives");
    assert_refused(
        filtered(r#"<feTurbulence baseFrequency="1" numOctaves="1000000"/>"#),
        "filters would take too long",
    );
    assert_refused(svg(r#"<path d="M0 0H40" stroke="red" stroke-dasharray="0.0001"/>"#), "dashes");
    let tile = r#"<pattern id="p" width="1000" height="1000"><circle r="1"/></pattern><circle r="9" fill="url(#p)"/>"#;
    assert_refused(svg(tile), "pixels at once");
    let heavy = svg(&r#"<rect width="40" height="20"/>"#.repeat(2000)).unwrap();
    assert!(heavy.sign([2048; 2]).unwrap_err().contains("too long to draw at 2048"));
}
