//! Points, billboards and labels.

use farglobe_protocol::object::*;
use farglobe_protocol::{Color, Within};

use super::view::View;
use crate::shapes::{self, CLEAR};

const BACKGROUND: Color = Color([42, 42, 42, 204]);

pub fn point(view: View) -> Option<Shape> {
    let point = Point {
        pixel_size: view.number("pixelSize").or(Some(Within(1.0))),
        color: view.color("color").or(Some(Color::WHITE)),
        outline_color: view.color("outlineColor").or(Some(Color::BLACK)),
        outline_width: view.number("outlineWidth").or(Some(Within(0.0))),
    };
    Some(shapes::placed(Form::Point(point, marker(view)), &view.spot()?))
}

pub fn billboard(view: View) -> Option<Shape> {
    let billboard = Billboard {
        hot_spot: None,
        headers: Default::default(),
        url: Some(view.text("image").filter(|url| !url.is_empty())?.clone()),
        pin: None,
        width: view.number("width"),
        height: view.number("height"),
        size_in_meters: view.flag("sizeInMeters") == Some(true),
        color: view.color("color"),
        rotation: view.angle("rotation"),
    };
    Some(shapes::placed(Form::Billboard(billboard, anchor(view), marker(view)), &view.spot()?))
}

pub fn label(view: View) -> Option<Shape> {
    const LONGEST_FONT: usize = 200;
    let styles = [("OUTLINE", (false, true)), ("FILL_AND_OUTLINE", (true, true))];
    let (is_filled, is_outlined) = view.choice("style", &styles).unwrap_or((true, false));
    let has_background = view.flag("showBackground") == Some(true);
    let font = view.text("font").filter(|css| css.len() <= LONGEST_FONT);
    let label = Label {
        text: shapes::label_text(view.text("text")?)?,
        font: Some(font.and_then(|css| Font::try_from(css.to_string()).ok()).unwrap_or_default()),
        color: Some(if is_filled { view.color("fillColor").unwrap_or(Color::WHITE) } else { CLEAR }),
        outline_color: is_outlined.then(|| view.color("outlineColor").unwrap_or(Color::BLACK)),
        outline_width: is_outlined.then(|| view.number("outlineWidth").unwrap_or(Within(1.0))),
        background_color: has_background.then(|| view.color("backgroundColor").unwrap_or(BACKGROUND)),
        background_padding: has_background.then(|| view.pair("backgroundPadding").unwrap_or([7.0, 5.0].map(Within))),
    };
    Some(shapes::placed(Form::Label(Box::new(label), anchor(view), marker(view)), &view.spot()?))
}

fn anchor(view: View) -> Anchor {
    let across = [("LEFT", HorizontalOrigin::Left), ("RIGHT", HorizontalOrigin::Right)];
    let down =
        [("TOP", VerticalOrigin::Top), ("BOTTOM", VerticalOrigin::Bottom), ("BASELINE", VerticalOrigin::Baseline)];
    shapes::anchor(
        view.choice("horizontalOrigin", &across).unwrap_or(HorizontalOrigin::Center),
        view.choice("verticalOrigin", &down).unwrap_or(VerticalOrigin::Center),
    )
}

fn marker(view: View) -> Marker {
    Marker {
        pixel_offset: view.pair("pixelOffset"),
        scale: view.number("scale"),
        scale_by_distance: view.near_far("scaleByDistance"),
        translucency_by_distance: view.near_far("translucencyByDistance"),
        pixel_offset_scale_by_distance: view.near_far("pixelOffsetScaleByDistance"),
        disable_depth_test_distance: view.number("disableDepthTestDistance"),
        ..Marker::default()
    }
}
