use std::sync::Arc;

use farglobe_protocol::object::HorizontalOrigin::{Center, Left, Right};
use farglobe_protocol::object::Label;
use farglobe_protocol::{Color, Within};

use super::*;
use crate::label;

fn styled(text: &str, font: &str) -> Label {
    Label { text: text.into(), font: Some(font.to_owned().try_into().unwrap()), ..Label::default() }
}

fn large(text: &str) -> Label {
    styled(text, "100px sans-serif")
}

fn drawn(it: &Label) -> Arc<Sign> {
    label(it, Left, 1.0).unwrap()
}

fn width(text: &str) -> f64 {
    let frame = drawn(&large(text)).frame;
    frame[2] - frame[0]
}

#[track_caller]
fn assert_alike(one: &str, other: &str) {
    assert!(drawn(&large(one)).bitmap == drawn(&large(other)).bitmap, "{one:?} and {other:?} differ");
}

#[test]
fn the_frame_has_arials_metrics_and_the_padding() {
    // Arial's H is 0.722 em wide, and about 0.7 high.
    let plain = drawn(&Label { text: "HHHH".into(), ..Label::default() });
    assert_near(plain.frame[2] - plain.frame[0], 4.0 * 0.722 * 30.0, 0.5);
    assert_near(plain.baseline - plain.frame[1], 0.7 * 30.0, 1.0);
    let backed = drawn(&Label { text: "HHHH".into(), background_color: Some(Color::BLACK), ..Label::default() });
    assert_near(backed.frame[2] - backed.frame[0], plain.frame[2] - plain.frame[0] + 14.0, 0.0);
    assert_near(backed.frame[3] - backed.baseline, 5.0, 0.0);
    assert_eq!(pixel(&backed, 1, 1), Color::BLACK.0);
}

#[test]
fn text_is_shaped() {
    assert!(width("AV") < width("A") + width("V") - 4.0);
    assert!(width("سعيد") < 0.9 * width("س\u{200c}ع\u{200c}ي\u{200c}د"));
    assert_alike("لا", "\u{fefb}");
    assert_alike("e\u{301}", "é");
    assert_near(width("x\u{301}"), width("x"), 0.0);
}

#[test]
fn hebrew_runs_right_to_left_and_its_numbers_do_not() {
    let forced_rightward = |text| format!("\u{202d}{text}\u{202c}");
    assert_alike("אבג", &forced_rightward("גבא"));
    assert_alike("a אב 23 ג", &forced_rightward("a ג 23 בא"));
    assert_alike("א(ב)", &forced_rightward("(ב)א"));
}

#[test]
fn ideographs_are_an_em_wide() {
    assert_near(width("東京とうきょう"), 700, 1.0);
}

#[test]
fn lines_are_spaced_and_aligned() {
    for (align, share) in [(Left, 0.0), (Center, 0.5), (Right, 1.0)] {
        let sign = label(&large("HHHH\nH"), align, 1.0).unwrap();
        assert_near(sign.baseline, drawn(&large("H")).baseline + 120.0, 0.0);
        let start = (0..).find(|&x| is_inked(pixel(&sign, x, sign.baseline as u32 - 2))).unwrap();
        assert_near(start, f64::from(bounds(&sign, is_inked)[0]) + share * 3.0 * 72.2, 1.0);
    }
}

#[test]
fn a_halo_is_as_thick_as_asked_with_round_corners() {
    let sign = label(&Label { outline_width: Some(Within(10.0)), ..large("H") }, Left, 2.0).unwrap();
    let (outer, inner) = (bounds(&sign, is_inked), bounds(&sign, |pixel| pixel[0] > 127));
    (0..4).for_each(|side| assert_near(outer[side].abs_diff(inner[side]), 20, 1.0));
    assert_eq!(pixel(&sign, inner[0] - 12, inner[1] - 12), Color::BLACK.0);
    assert_eq!(pixel(&sign, inner[0] - 17, inner[1] - 17), [0; 4]);
    assert_near(sign.frame[2] - sign.frame[0], 72.2, 0.5);

    let coloured = drawn(&Label { outline_color: Some(Color::BLACK), ..large("H") });
    assert_eq!(coloured.bitmap, drawn(&Label { outline_width: Some(Within(1.0)), ..large("H") }).bitmap);
}

#[test]
fn a_wide_halo_round_a_dot_is_a_whole_disc() {
    let sign = drawn(&Label { outline_width: Some(Within(40.0)), ..styled("•", "20px serif") });
    let [left, top, right, bottom] = bounds(&sign, is_inked);
    assert!((left + 2..right - 2).all(|x| pixel(&sign, x, (top + bottom) / 2)[3] == 255));
}

#[test]
fn twice_the_ratio_is_twice_the_pixels_up_to_a_limit() {
    let [one, two, huge] = [1.0, 2.0, 100.0].map(|ratio| label(&large("Sharp"), Left, ratio).unwrap());
    assert_near(two.bitmap.width, 2 * one.bitmap.width, 2.0);
    assert_near(two.bitmap.height, 2 * one.bitmap.height, 2.0);
    assert!((2040..=2048).contains(&huge.bitmap.width));
    assert_near(huge.size[0], one.size[0], 2.0);
    assert!(Arc::ptr_eq(&two, &label(&large("Sharp"), Left, 2.0).unwrap()));
    assert!(label(&large("Sharp"), Left, f64::NAN).is_err());
}

#[test]
fn bold_and_italic_are_made_where_a_font_lacks_them() {
    let ink = |font| drawn(&styled("東", font)).bitmap.pixels.iter().map(|&byte| f64::from(byte)).sum::<f64>();
    assert!(ink("bold 50px sans-serif") > 1.2 * ink("50px sans-serif"));
    let span = |font| Some(bounds(&drawn(&styled("|", font)), is_inked)).map(|it| it[2] - it[0]);
    assert!(span("italic 100px serif") > span("100px serif").map(|upright| upright + 15));
}

#[test]
fn a_character_without_a_font_is_named_unless_it_is_invisible_or_an_emoji() {
    assert!(label(&large("a\u{10fffd}"), Left, 1.0).unwrap_err().contains("U+10FFFD"));
    assert_alike("n\u{200b}\u{ad}\u{e0041}\u{3164}n\r", "nn");
    assert_alike("\u{1f9d1}\u{1f3fd}\u{200d}\u{1f9b0}", "◊");
    assert!(drawn(&large("")).bitmap.pixels.is_empty() && drawn(&large(" \n")).bitmap.pixels.is_empty());
    assert!(label(&large(&"a".repeat(2001)), Left, 1.0).unwrap_err().contains("2000"));
}
