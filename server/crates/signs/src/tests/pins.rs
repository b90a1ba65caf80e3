use farglobe_protocol::Color;
use farglobe_protocol::object::Pin;

use super::*;
use crate::{badge, pin};

fn with_symbol(symbol: &str) -> Pin {
    Pin { symbol: Some(symbol.into()), ..Pin::default() }
}

#[test]
fn a_pin_stands_on_the_middle_of_its_bottom_edge() {
    let sign = pin(&Pin::default(), 2.0).unwrap();
    assert_eq!((sign.size, sign.baseline, sign.bitmap.width), ([48.0; 2], 48.0, 96));
    assert_eq!(bounds(&sign, is_inked), [16, 0, 80, 96]);
    assert_eq!(pixel(&sign, 48, 28), [65, 105, 225, 255]);
    assert!(is_inked(pixel(&sign, 47, 95)) && !is_inked(pixel(&sign, 40, 95)));
}

#[test]
fn an_emblem_is_two_fifths_of_the_pin_and_centred_on_its_head() {
    let sign = pin(&with_symbol("square"), 5.0).unwrap();
    assert_eq!(bounds(&sign, |pixel| pixel == [255; 4]), [72, 22, 168, 118]);
}

#[test]
fn symbols_are_letters_numbers_or_icons_of_either_age() {
    let bitmap = |it: Pin| pin(&it, 1.0).unwrap().bitmap.clone();
    for (symbol, text) in [("a", "A"), ("42", "42"), ("no-such-icon", "")] {
        assert!(bitmap(with_symbol(symbol)) == bitmap(Pin { text: Some(text.into()), ..Pin::default() }));
    }
    for name in ["america-football", "american-football", "chemist", "volcano"] {
        assert!(bitmap(with_symbol(name)) != bitmap(Pin::default()), "{name}");
    }
    assert!(pin(&Pin { text: Some("A".into()), ..with_symbol("bus") }, 1.0).is_err());
}

#[test]
fn a_badge_is_a_disc_that_holds_its_count() {
    let [few, many] = [7, 1_234_567].map(|count| badge(count, Color([255, 255, 0, 255]), 2.0).unwrap());
    assert!(many.size[0] > few.size[0]);
    for sign in [few, many] {
        let side = f64::from(sign.bitmap.width);
        let area: f64 = sign.bitmap.pixels.chunks(4).map(|pixel| f64::from(pixel[3]) / 255.0).sum();
        assert_near(area / side / side, std::f64::consts::FRAC_PI_4, 0.01);
        let [left, top, right, bottom] = bounds(&sign, |pixel| is_inked(pixel) && pixel[0] < 100);
        assert_near(left + right, side, 3.0);
        assert_near(top + bottom, side, 3.0);
    }
}
