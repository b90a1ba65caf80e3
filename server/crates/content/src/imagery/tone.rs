//! A layer's adjustments to colour, in the order that CesiumJS makes them.

use farglobe_protocol::imagery::Settings;
use glam::{Mat3, Vec3};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Tone {
    /// The bits of gamma, brightness, contrast, hue and saturation.
    numbers: [u32; 5],
    /// A colour to make transparent, and the difference from it that is too large.
    key: Option<([u8; 3], u8)>,
}

impl Tone {
    /// `None` if it would change nothing.
    pub(super) fn of(settings: &Settings) -> Option<Self> {
        let Settings { gamma, brightness, contrast, hue, saturation, .. } = *settings;
        let numbers = [gamma, brightness.0, contrast.0, hue.0, saturation.0];
        let too_large = (settings.color_to_alpha_threshold.0 * 255.0).ceil().max(1.0) as u8;
        let key = settings.color_to_alpha.map(|color| ([0, 1, 2].map(|i| color.0[i]), too_large));
        let is_neutral = numbers == [1.0, 1.0, 1.0, 0.0, 1.0] && key.is_none();
        (!is_neutral).then(|| Self { numbers: numbers.map(|number| (number as f32).to_bits()), key })
    }

    /// Takes and gives premultiplied RGBA.
    pub(super) fn toner(self) -> impl Fn([u8; 4]) -> [u8; 4] {
        let [gamma, brightness, contrast, hue, saturation] = self.numbers.map(f32::from_bits);
        let curve: [f32; 256] =
            std::array::from_fn(|value| ((value as f32 / 255.0).powf(1.0 / gamma) * brightness - 0.5) * contrast + 0.5);
        let yiq_from_rgb =
            Mat3::from_cols_array(&[0.299, 0.5959, 0.2115, 0.587, -0.2746, -0.5227, 0.114, -0.3213, 0.3112]);
        // Backwards in I and Q is from red towards green, as in CSS.
        let turned = yiq_from_rgb.inverse() * Mat3::from_rotation_x(-hue.to_radians()) * yiq_from_rgb;
        let grey = Mat3::from_cols(Vec3::splat(0.2126), Vec3::splat(0.7152), Vec3::splat(0.0722));
        let mix = (grey * (1.0 - saturation) + Mat3::IDENTITY * saturation) * turned;
        move |[r, g, b, alpha]| {
            let straight = |channel: u8| match u16::from(alpha) {
                0 | 255 => channel,
                alpha => ((u16::from(channel) * 255 + alpha / 2) / alpha).min(255) as u8,
            };
            let color = [r, g, b].map(straight);
            if self.key.is_some_and(|(key, too_large)| (0..3).all(|i| key[i].abs_diff(color[i]) < too_large)) {
                return [0; 4];
            }
            let color =
                (mix * Vec3::from(color.map(|channel| curve[usize::from(channel)]))).clamp(Vec3::ZERO, Vec3::ONE);
            let [r, g, b] = (color * f32::from(alpha) + 0.5).to_array().map(|channel| channel as u8);
            [r, g, b, alpha]
        }
    }
}
