//! `color`, `rgb`, `rgba`, `hsl` and `hsla`.

use crate::Value;
use crate::convert::mismatch;
use crate::limits::{Budget, COLOR_BYTES};
use crate::vector::Vector;

pub fn color(arguments: &[Value], budget: &Budget) -> Result<[f64; 4], String> {
    let mut color = match arguments.first() {
        None => Some([1.0; 4]),
        Some(Value::String(css)) => from_css(css),
        // CesiumJS's point clouds take a vec3.
        Some(other) => {
            Vector::of(other).filter(|rgb| rgb.size == 3).map(|Vector { lanes: [r, g, b, _], .. }| [r, g, b, 1.0])
        }
    }
    .ok_or_else(|| mismatch("color", "a CSS colour", arguments.first()))?;
    color[3] = channel(arguments.get(1), color[3], budget)?;
    Ok(color)
}

fn from_css(css: &str) -> Option<[f64; 4]> {
    let color = csscolorparser::parse(Some(css).filter(|css| css.len() <= COLOR_BYTES)?).ok()?;
    // The parser works in f32, but `color('#808080')` has to equal `rgb(128, 128, 128)`.
    Some(color.to_array().map(f64::from).map(|channel| {
        let nearest = (channel * 255.0).round() / 255.0;
        if (nearest - channel).abs() < 1e-7 { nearest } else { channel }
    }))
}

/// As in CesiumJS, a missing property takes a default and anything else is converted.
#[inline]
fn channel(argument: Option<&Value>, default: f64, budget: &Budget) -> Result<f64, String> {
    match argument {
        Some(Value::Number(number)) => Ok(*number),
        None | Some(Value::Undefined | Value::Null) => Ok(default),
        Some(other) => other.to_number(budget),
    }
}

pub fn rgb(arguments: &[Value], budget: &Budget) -> Result<[f64; 4], String> {
    let byte = |index| channel(arguments.get(index), 255.0, budget).map(|byte| byte / 255.0);
    Ok([byte(0)?, byte(1)?, byte(2)?, channel(arguments.get(3), 1.0, budget)?])
}

/// By the formula of CSS Color 4, with all three from 0 to 1.
pub fn hsl(arguments: &[Value], budget: &Budget) -> Result<[f64; 4], String> {
    let argument = |index, default| channel(arguments.get(index), default, budget);
    let (hue, saturation, lightness) = (argument(0, 0.0)?, argument(1, 0.0)?, argument(2, 0.0)?);
    let reach = saturation * lightness.min(1.0 - lightness);
    let primary = |offset: f64| {
        let turns = hue + offset / 12.0;
        // A hue that is not a number gives grey, as in CesiumJS.
        let hour = if turns.is_finite() { (turns - turns.floor()) * 12.0 } else { 6.0 };
        lightness - reach * (hour - 3.0).min(9.0 - hour).clamp(-1.0, 1.0)
    };
    Ok([primary(0.0), primary(8.0), primary(4.0), argument(3, 1.0)?])
}
