//! PNG files. A picture comes in as Futhark's programs hold one: `[][]u32`, with alpha in the top byte.

use std::io::{self, Cursor, Write};

use anyhow::{Context, Result, ensure};
use engine::ir::{Array, Prim, Scalar, Value};
use itertools::Itertools;
use png::{ColorType, Decoder, Encoder, Transformations};

const MOST_PIXELS: usize = 1 << 28;
const DAMAGED: &str = "it isn't a whole PNG file";

/// Eight bits for each channel of each pixel.
pub struct Picture {
    height: u32,
    width: u32,
    colour: ColorType,
    samples: Vec<u8>,
}

pub fn parse(bytes: &[u8]) -> Result<Value> {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8());
    let (width, height) = decoder.read_header_info().context(DAMAGED)?.size();
    let shape = vec![height as usize, width as usize];
    ensure!(
        engine::ir::element_count(&shape) <= MOST_PIXELS,
        "it has {width} × {height} pixels, and the limit is {MOST_PIXELS}"
    );
    let mut reader = decoder.read_info().context(DAMAGED)?;
    let mut samples = vec![0; reader.output_buffer_size().context(DAMAGED)?];
    let channels = reader.next_frame(&mut samples).context(DAMAGED)?.color_type.samples();
    let mut picture = Array::zeros(Prim::U32, shape);
    for (pixel, stored) in
        picture.bytes_mut().chunks_exact_mut(4).zip(samples.chunks_exact(channels))
    {
        let alpha = if channels % 2 == 0 { stored[channels - 1] } else { u8::MAX };
        pixel.copy_from_slice(&match *stored {
            [red, green, blue, ..] => [blue, green, red, alpha],
            _ => [stored[0], stored[0], stored[0], alpha],
        });
    }
    Ok(Value::Array(picture))
}

impl Picture {
    pub fn of(value: &Value) -> Result<Picture, String> {
        const NO_PICTURE: &str =
            "a picture is a matrix that isn't empty, perhaps with 3 or 4 channels";
        let (height, width, colour) = match *value.shape() {
            [height, width] | [height, width, 1] => (height, width, ColorType::Grayscale),
            [height, width, 3] => (height, width, ColorType::Rgb),
            [height, width, 4] => (height, width, ColorType::Rgba),
            _ => return Err(NO_PICTURE.into()),
        };
        let side = |length| u32::try_from(length).ok().filter(|&it| it > 0).ok_or(NO_PICTURE);
        let (height, width, prim) = (side(height)?, side(width)?, value.ty().prim());
        let is_grey = colour == ColorType::Grayscale;
        let bytes =
            || value.scalars().map(|it| u8::try_from(it.to_i128()).ok()).collect::<Option<_>>();
        let (colour, samples) = match prim {
            _ if prim.is_float() || prim == Prim::Bool => (colour, shades(value, is_grey)),
            Prim::U32 if is_grey => (ColorType::Rgba, unpacked(value)?),
            _ if let Some(bytes) = bytes() => (colour, bytes),
            _ if is_grey && prim.bytes() >= 4 => (ColorType::Rgba, unpacked(value)?),
            _ => return Err("a picture's whole numbers go from 0 to 255".into()),
        };
        Ok(Picture { height, width, colour, samples })
    }

    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut encoder = Encoder::new(out, self.width, self.height);
        encoder.set_color(self.colour);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.samples)?;
        Ok(writer.finish()?)
    }
}

/// From 0 to 1. Grey that goes beyond those runs from its least number to its greatest.
fn shades(value: &Value, is_grey: bool) -> Vec<u8> {
    let numbers = || value.scalars().map(|it| it.convert(Prim::F64).to_f64());
    let (low, high) = match numbers().filter(|it| it.is_finite()).minmax().into_option() {
        Some((low, high)) if is_grey && low < high && (low < 0.0 || high > 1.0) => (low, high),
        _ => (0.0, 1.0),
    };
    numbers().map(|number| ((number - low) / (high - low) * 255.0).round() as u8).collect()
}

/// Many programs leave alpha at zero throughout, and don't mean the picture to be invisible.
fn unpacked(value: &Value) -> Result<Vec<u8>, String> {
    let argb = |it: Scalar| {
        let fits = (i128::from(i32::MIN)..=u32::MAX.into()).contains(&it.to_i128());
        fits.then_some(it.to_i128() as u32).ok_or_else(|| format!("{it} is no ARGB colour"))
    };
    let pixels: Vec<u32> = value.scalars().map(argb).try_collect()?;
    let opaque = if pixels.iter().all(|pixel| pixel >> 24 == 0) { 0xff } else { 0 };
    Ok(pixels.iter().flat_map(|pixel| (pixel.rotate_left(8) | opaque).to_be_bytes()).collect())
}
