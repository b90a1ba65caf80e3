//! A picture as a file.

use farglobe_protocol::{Encoding, Format};

use crate::{EncodeError, Pixels, failed};

pub fn encode(pixels: &Pixels, encoding: Encoding) -> Result<Vec<u8>, EncodeError> {
    match encoding.format {
        Format::Png => crate::png::encode(pixels).map_err(failed),
        Format::Jpeg => crate::jpeg::encode(pixels, encoding.quality).map_err(failed),
        Format::Webp => webp(pixels, encoding.quality),
    }
}

/// Quality 100 is lossless, as in browsers.
fn webp(pixels: &Pixels, quality: u32) -> Result<Vec<u8>, EncodeError> {
    let mut config = webp::WebPConfig::new().map_err(failed)?;
    config.method = 0;
    config.lossless = (quality == 100).into();
    // Without loss, "quality" means effort.
    config.quality = if quality == 100 { 10.0 } else { quality as f32 };
    config.thread_level = 1;
    let layout = if pixels.has_alpha { webp::PixelLayout::Rgba } else { webp::PixelLayout::Rgb };
    let packed = pixels.packed();
    let file = webp::Encoder::new(&packed, layout, pixels.size[0], pixels.size[1]).encode_advanced(&config);
    Ok(file.map_err(failed)?.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One colour, in rows padded with another.
    fn round_trip(color: [u8; 4], format: Format, quality: u32) -> image::DynamicImage {
        let bytes = [color.repeat(19), vec![7; 20]].concat().repeat(9);
        let pixels = Pixels { bytes: &bytes, size: [19, 9], stride: 96, has_alpha: color[3] < 255 };
        image::load_from_memory(&encode(&pixels, Encoding { format, quality }).unwrap()).unwrap()
    }

    fn is_all(picture: image::DynamicImage, color: [u8; 4], tolerance: u8) -> bool {
        let picture = picture.into_rgba8();
        picture.dimensions() == (19, 9)
            && picture.iter().zip(color.iter().cycle()).all(|(a, b)| a.abs_diff(*b) <= tolerance)
    }

    #[test]
    fn every_format_keeps_the_colour_and_drops_the_padding() {
        for (format, quality, tolerance) in
            [(Format::Png, 85, 0), (Format::Webp, 100, 0), (Format::Webp, 85, 3), (Format::Jpeg, 85, 3)]
        {
            let picture = round_trip([200, 90, 30, 255], format, quality);
            assert!(!picture.color().has_alpha() && is_all(picture, [200, 90, 30, 255], tolerance), "{format:?}");
        }
    }

    #[test]
    fn alpha_is_straight_and_jpeg_is_over_black() {
        assert!(is_all(round_trip([100, 50, 0, 128], Format::Png, 85), [199, 100, 0, 128], 0));
        assert!(is_all(round_trip([100, 50, 0, 128], Format::Webp, 100), [199, 100, 0, 128], 0));
        assert!(is_all(round_trip([100, 50, 0, 128], Format::Jpeg, 85), [100, 50, 0, 255], 3));
    }
}
