//! Pictures that are made of pixels.

use std::num::NonZero;

use farglobe_formats::{Bitmap, Channels};
use farglobe_memory::Claim;
use image::imageops::{self, FilterType};
use image::{ImageBuffer, Rgba, RgbaImage};

use crate::MAX_SIDE;

const MAX_GIF_SIDE: u32 = 4096;

/// Whether it starts like a format that `decode` reads.
pub fn is_raster(bytes: &[u8]) -> bool {
    use image::ImageFormat::{Gif, Jpeg, Png, WebP};
    matches!(image::guess_format(bytes), Ok(Png | Jpeg | WebP | Gif))
}

pub fn decode(bytes: &[u8], claim: &Claim) -> Result<Bitmap, String> {
    if bytes.starts_with(b"GIF8") {
        return first_gif_frame(bytes, claim);
    }
    Bitmap::decode(bytes, claim).map_err(|error| error.to_string())
}

fn first_gif_frame(bytes: &[u8], claim: &Claim) -> Result<Bitmap, String> {
    let bad = |error: gif::DecodingError| format!("bad GIF image: {error}");
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    options.set_memory_limit(gif::MemoryLimit::Bytes(NonZero::new(4 * u64::from(MAX_GIF_SIDE).pow(2)).unwrap()));
    let mut decoder = options.read_info(bytes).map_err(bad)?;
    let screen = [decoder.width(), decoder.height()].map(u32::from);
    let frame = decoder.next_frame_info().map_err(bad)?.ok_or("the GIF image has no frames")?;
    let [left, top, across, down] = [frame.left, frame.top, frame.width, frame.height].map(u32::from);
    let (width, height) = (screen[0].max(left + across), screen[1].max(top + down));
    if across == 0 || down == 0 || width.max(height) > MAX_GIF_SIDE {
        return Err(format!("the GIF image has no pixels, or is over {MAX_GIF_SIDE} a side"));
    }
    claim.grow(10 * (width * height) as usize).map_err(|full| full.to_string())?;
    let (mut frame, mut whole) = (RgbaImage::new(across, down), RgbaImage::new(width, height));
    decoder.read_into_buffer(&mut frame).map_err(bad)?;
    imageops::replace(&mut whole, &frame, left.into(), top.into());
    Ok(Bitmap { width, height, channels: Channels::Rgba, pixels: whole.into_raw() })
}

/// From premultiplied mipmaps, to a size that is no larger than the first's.
pub fn reduced(levels: &[Bitmap], [width, height]: [u32; 2]) -> Bitmap {
    // Twice the size is enough for the filter to hide how coarsely the levels were made.
    let [least_width, least_height] = [width, height].map(|side| (2 * side).min(MAX_SIDE));
    let level = levels.iter().rfind(|it| it.width >= least_width && it.height >= least_height).unwrap_or(&levels[0]);
    let source = ImageBuffer::<Rgba<u8>, _>::from_raw(level.width, level.height, &level.pixels[..]);
    let mut pixels =
        imageops::resize(&source.expect("levels are RGBA"), width, height, FilterType::CatmullRom).into_raw();
    // The filter overshoots at edges, and a colour above its alpha would glow.
    for pixel in pixels.as_chunks_mut::<4>().0 {
        *pixel = pixel.map(|channel| channel.min(pixel[3]));
    }
    Bitmap { width, height, channels: Channels::Rgba, pixels }
}
