//! `skald.image`: two axes of an array, with a pixel for each block of elements.

use std::array;
use std::sync::{Mutex, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use engine::ir::{Prim, Value};
use itertools::{Itertools, iproduct};

use super::grid::NO_NUMBERS;
use super::tally::{Tally, blocks};
use super::{Grid, Viewed};
use crate::protocol::{Answer, ImageRequest, Packed, Pixels, Refusal, Reply};

const MOST_CHANNELS: usize = 4;
/// How far to shift a colour for its red, green, blue and alpha.
const SHIFTS: [u32; 4] = [16, 8, 0, 24];

/// The side of an overview's blocks. Finer pictures are of few enough elements to read them all.
const TILE: u64 = 8;

/// That of the plane that was drawn last. A handle names one value for good, so it's never stale.
static OVERVIEW: Mutex<Option<Overview>> = Mutex::new(None);

/// A whole plane in tiles, from which each coarse picture of it is made while the user zooms.
struct Overview {
    handle: String,
    path: Vec<usize>,
    plane: Plane,
    tiles: Vec<Tally>,
}

/// Where a picture's numbers are among the elements of an array.
#[derive(Clone, Copy, PartialEq)]
struct Plane {
    first: usize,
    /// From one row, column and channel to the next.
    strides: [usize; 3],
    channels: usize,
    is_argb: bool,
}

/// Some rows or columns, in blocks.
#[derive(Clone, Copy)]
struct Side {
    start: u64,
    end: u64,
    step: u64,
}

pub fn run(whole: &Grid<'_>, options: &ImageRequest) -> Reply<Pixels> {
    let axes = [options.rows.unwrap_or(0), options.columns.unwrap_or(1)];
    let grid = whole.along(&axes.into_iter().chain(options.channels).collect_vec())?;
    let (is_argb, is_packed) = (options.argb == Some(true), options.packed == Some(true));
    let channels = match options.channels {
        _ if is_argb => SHIFTS.len(),
        Some(axis) => grid.count[axis] as usize,
        None => 1,
    };
    if channels > MOST_CHANNELS {
        return Err(format!("an image has at most {MOST_CHANNELS} channels").into());
    }
    let most = [options.height, options.width].map(|most| most.unwrap_or(512));
    let mut sides: [Side; 2] = array::from_fn(|at| {
        let (start, count) = (grid.start[axes[at]], grid.count[axes[at]]);
        Side { start, end: start + count, step: blocks(count, most[at]).0 }
    });
    let plane = |shape: &[usize], start: &[u64]| {
        let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>();
        let held = start.iter().enumerate().filter(|(axis, _)| !axes.contains(axis));
        Plane {
            first: held.map(|(axis, &at)| at as usize * stride(axis)).sum(),
            strides: [stride(axes[0]), stride(axes[1]), options.channels.map_or(0, stride)],
            channels,
            is_argb,
        }
    };
    let (pixels, are_bytes) = match grid.viewed {
        _ if grid.size() == 0 => (Vec::new(), false),
        Viewed::Data(data) => {
            let value = data.part().as_value().ok_or(NO_NUMBERS)?;
            let (plane, prim) = (plane(value.shape(), &grid.start), value.ty().prim());
            let extents = axes.map(|axis| value.shape()[axis] as u64);
            if is_packed {
                sides = array::from_fn(|at| sides[at].aligned(extents[at]));
            }
            let is_coarse = is_packed && sides.iter().all(|side| side.step >= TILE);
            let pixels = match is_coarse {
                true => from_overview(&grid, value, plane, extents, sides),
                false => plane.tallies_of(value, sides),
            };
            (pixels, is_argb || prim == Prim::U8 && channels > 1)
        }
        Viewed::Lazy(_) => {
            let (numbers, shape) = (computed(&grid)?, grid.count.iter().map(|&it| it as usize));
            let boxed = sides.map(|side| Side { start: 0, end: side.end - side.start, ..side });
            (plane(&shape.collect_vec(), &[]).tallies(boxed, |at| numbers[at]), is_argb)
        }
    };
    let mut all = Tally::EMPTY;
    pixels.iter().for_each(|&pixel| all.merge(pixel));
    let [minimum, maximum] = all.bounds().unwrap_or_default();
    let [height, width] = sides.map(|side| side.blocks().count());
    Ok(Answer::default().with(Pixels {
        height,
        width,
        channels: channels as u64,
        step: sides.map(|side| side.step),
        values: if is_packed { Vec::new() } else { pixels.iter().map(|it| it.mean()).collect() },
        minimum,
        maximum,
        packed: is_packed.then(|| packed(&pixels, sides, channels, are_bytes)),
    }))
}

fn computed(grid: &Grid<'_>) -> Result<Vec<f64>, Refusal> {
    let mut numbers = Vec::new();
    grid.for_each_number(|_, number| numbers.push(number))?;
    Ok(numbers)
}

fn from_overview(
    grid: &Grid<'_>,
    value: &Value,
    plane: Plane,
    extents: [u64; 2],
    sides: [Side; 2],
) -> Vec<Tally> {
    let (handle, path) = (grid.view.handle.clone(), grid.view.path.clone());
    let mut kept = OVERVIEW.lock().unwrap_or_else(PoisonError::into_inner);
    kept.take_if(|it| (&it.handle, &it.path, it.plane) != (&handle, &path, plane));
    let Overview { tiles, .. } = kept.get_or_insert_with(|| {
        let tiles = plane.tallies_of(value, extents.map(|end| Side { start: 0, end, step: TILE }));
        Overview { handle, path, plane, tiles }
    });
    let in_tiles = |Side { start, end, step }| Side {
        start: start / TILE,
        end: end.div_ceil(TILE),
        step: step / TILE,
    };
    let width = extents[1].div_ceil(TILE) as usize;
    gather(sides.map(in_tiles), plane.channels, |tally, [row, column, channel]| {
        tally.merge(tiles[(row * width + column) * plane.channels + channel]);
    })
}

fn packed(pixels: &[Tally], [down, across]: [Side; 2], channels: usize, are_bytes: bool) -> Packed {
    let means = pixels.iter().map(|pixel| pixel.mean().unwrap_or(f64::NAN));
    let means: Vec<u8> = match are_bytes {
        true => means.map(|mean| mean.round() as u8).collect(),
        false => means.flat_map(f64::to_le_bytes).collect(),
    };
    let sizes =
        iproduct!(down.blocks(), across.blocks()).map(|(a, b)| a.len() * b.len() * channels);
    let share = |(size, pixel): (usize, &[Tally])| {
        let finite = pixel.iter().map(|it| it.count as usize).sum::<usize>();
        (255 * (size - finite)).div_ceil(size) as u8
    };
    let shares = sizes.zip(pixels.chunks(channels.max(1))).map(share).collect_vec();
    Packed {
        origin: [down.start, across.start],
        means: BASE64_STANDARD.encode(means),
        shares: BASE64_STANDARD.encode(shares),
    }
}

impl Side {
    /// With blocks that keep their places as the user pans, and are whole tiles unless they are small.
    fn aligned(self, extent: u64) -> Side {
        let tiles = (self.step + TILE - 3) / TILE;
        let step = if self.step < TILE - 2 { self.step } else { tiles * TILE };
        let end = self.end.next_multiple_of(step).min(extent);
        Side { start: self.start / step * step, end, step }
    }

    fn blocks(self) -> impl Iterator<Item = std::ops::Range<usize>> + Clone {
        let [start, end, step] = [self.start, self.end, self.step].map(|it| it as usize);
        (start..end).step_by(step).map(move |from| from..end.min(from + step))
    }
}

impl Plane {
    /// The commonest types have loops of their own, as a plane may hold 10⁸ elements.
    fn tallies_of(self, value: &Value, sides: [Side; 2]) -> Vec<Tally> {
        macro_rules! of {
            ($array:ident, $number:ty) => {{
                let elements = $array.bytes().as_chunks().0;
                self.tallies(sides, |at| <$number>::from_le_bytes(elements[at]) as f64)
            }};
        }
        match (value, value.ty().prim()) {
            (Value::Array(array), Prim::F64) => of!(array, f64),
            (Value::Array(array), Prim::F32) => of!(array, f32),
            (Value::Array(array), Prim::I64) => of!(array, i64),
            (Value::Array(array), Prim::I32) => of!(array, i32),
            (Value::Array(array), Prim::U32) => of!(array, u32),
            (Value::Array(array), Prim::U8) => of!(array, u8),
            _ => self.tallies(sides, |at| value.get(at).to_f64()),
        }
    }

    fn tallies(self, sides: [Side; 2], read: impl Fn(usize) -> f64) -> Vec<Tally> {
        let [down, across, deep] = self.strides;
        gather(sides, self.channels, |tally, [row, column, channel]| {
            let at = self.first + row * down + column * across;
            tally.add(match self.is_argb {
                true => ((read(at) as i64 >> SHIFTS[channel]) as u8).into(),
                false => read(at + channel * deep),
            });
        })
    }
}

/// A tally for each block and channel. `add` is given each row, column and channel, a row at a time.
fn gather(
    [down, across]: [Side; 2],
    channels: usize,
    add: impl Fn(&mut Tally, [usize; 3]),
) -> Vec<Tally> {
    let (mut pixels, blocks) = (Vec::new(), across.blocks().collect_vec());
    for rows in down.blocks() {
        let line = pixels.len();
        pixels.resize(line + blocks.len() * channels, Tally::EMPTY);
        for row in rows {
            for (pixel, columns) in pixels[line..].chunks_mut(channels).zip(&blocks) {
                for (channel, kept) in pixel.iter_mut().enumerate() {
                    let mut tally = *kept;
                    columns.clone().for_each(|column| add(&mut tally, [row, column, channel]));
                    *kept = tally;
                }
            }
        }
    }
    pixels
}
