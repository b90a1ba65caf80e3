//! From a material to a finish.

use farglobe_content::TextureAt;
use farglobe_draw::{Finish, Pattern, TextureRef};
use farglobe_protocol::Color;
use farglobe_protocol::object::{Material, StripeOrientation};

use super::Gathering;
use crate::objects::staging::{Item, Staging};

fn fractions(color: Color) -> [f64; 4] {
    color.0.map(|channel| f64::from(channel) / 255.0)
}

impl Gathering<'_> {
    /// Gives the first colour too. `width` is a line's. `None` until its picture has loaded.
    pub(super) fn finish_of(
        &mut self,
        staging: &mut Staging,
        item: &Item,
        material: &Material,
        width: f64,
    ) -> Option<(Finish, Color)> {
        const NONE: [f64; 4] = [0.0, 0.0, 0.0, 1.0];
        let mut texture = None;
        let (pattern, color, second, numbers) = match material {
            Material::Color(plain) => (Pattern::Plain, plain.color, NONE, [0.0; 4]),
            Material::Image(image) => {
                texture = Some(TextureRef(self.load(
                    staging,
                    item,
                    "material.url",
                    (&image.url, &image.headers),
                    TextureAt,
                )?));
                let [across, down] = image.repeat.map_or([1.0; 2], |repeat| repeat.map(|count| count.0));
                (Pattern::Image, image.color.unwrap_or(Color::WHITE), NONE, [across, down, 0.0, 0.0])
            }
            Material::Grid(grid) => {
                let (count, thickness, offset) = (grid.line_count, grid.line_thickness, grid.line_offset);
                let second = [offset[0].0, offset[1].0, 0.0, grid.cell_alpha.0];
                (Pattern::Grid, grid.color, second, [count[0].0, count[1].0, thickness[0].0, thickness[1].0])
            }
            Material::Stripe(stripe) => {
                let is_horizontal = stripe.orientation == StripeOrientation::Horizontal;
                let numbers = [stripe.repeat.0, stripe.offset.0, is_horizontal.into(), 0.0];
                (Pattern::Stripe, stripe.even_color, fractions(stripe.odd_color), numbers)
            }
            Material::Checkerboard(board) => {
                let numbers = [board.repeat[0].0, board.repeat[1].0, 0.0, 0.0];
                (Pattern::Checkerboard, board.even_color, fractions(board.odd_color), numbers)
            }
            Material::Dash(dash) => {
                let numbers = [dash.dash_length.0.max(1.0), dash.dash_pattern.into(), 0.0, 0.0];
                (Pattern::Dash, dash.color, fractions(dash.gap_color), numbers)
            }
            Material::Arrow(plain) => (Pattern::Arrow, plain.color, NONE, [0.0; 4]),
            Material::Glow(glow) => {
                (Pattern::Glow, glow.color, NONE, [glow.glow_power.0, glow.taper_power.0, 0.0, 0.0])
            }
            Material::Outline(outline) => {
                let inside = 1.0 - outline.outline_width.0 / (width + 0.5);
                (Pattern::Outline, outline.color, fractions(outline.outline_color), [inside, 0.0, 0.0, 0.0])
            }
        };
        // What is wholly clear is simply left out, unless lines of a grid have to fade into it.
        let is_translucent = second[3] < 1.0 && (second[3] > 0.0 || pattern == Pattern::Grid)
            || matches!(pattern, Pattern::Glow | Pattern::Arrow)
            || texture.as_ref().is_some_and(|texture| !texture.0.is_opaque);
        let numbers = [second, numbers].map(|four| four.map(|number| (number as f32).to_bits()));
        Some((Finish { pattern, numbers, texture, is_translucent, ..Finish::default() }, color))
    }
}
