//! Strided arrays as generated code hands them over, and the bulk operations on them.

use std::marker::PhantomData;

use half::f16;

use super::heap::{self, Buffer};
use super::{Cause, Context, Status};
use crate::ir::{Array, BinaryOp, Prim, Scalar, Type, Value};

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Axis {
    pub extent: i64,
    /// In bytes.
    pub stride: i64,
}

/// The start of an array's description in a frame. Its axes follow it.
#[repr(C)]
struct Head {
    tag: u64,
    owner: Buffer,
    data: *mut u8,
}

const HEAD_WORDS: usize = size_of::<Head>() / 8;
const DATA_WORD: usize = std::mem::offset_of!(Head, data) / 8;

/// Points at a description of an array whose elements are all there to be read, and to be written
/// if the call is one that writes. Generated code promises that of each one that it passes.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Strided<'a>(*mut Head, PhantomData<&'a ()>);

/// The first word of a description.
pub fn tag(prim: Prim, rank: usize) -> u64 {
    prim as u64 | (rank as u64) << 8
}

/// The room that a value takes in a frame.
pub fn words(ty: Type) -> usize {
    if ty.rank() == 0 { 1 } else { HEAD_WORDS + 2 * ty.rank() }
}

/// Adds to a frame the description of a dense array.
pub fn describe(frame: &mut Vec<u64>, prim: Prim, owner: Buffer, data: *const u8, shape: &[i64]) {
    frame.extend([tag(prim, shape.len()), owner.address() as u64, data.expose_provenance() as u64]);
    for (axis, &extent) in shape.iter().enumerate() {
        let stride = shape[axis + 1..].iter().fold(prim.bytes() as i64, |a, &b| a.wrapping_mul(b));
        frame.extend([extent as u64, stride as u64]);
    }
}

/// Adds a value to a frame, which is good for as long as the value lives.
pub fn lend(frame: &mut Vec<u64>, value: &Value) {
    match value {
        Value::Scalar(scalar) => frame.push(scalar.bits()),
        Value::Array(array) => {
            let shape: Vec<i64> = array.shape().iter().map(|&extent| extent as i64).collect();
            describe(frame, array.prim(), Buffer::borrowed(), array.bytes().as_ptr(), &shape);
        }
    }
}

impl<'a> Strided<'a> {
    /// # Safety
    /// `frame` starts with a description, as the type's own comment says.
    pub unsafe fn new(frame: &'a [u64]) -> Strided<'a> {
        Strided(frame.as_ptr().cast_mut().cast(), PhantomData)
    }

    /// # Safety
    /// If it's used, a description is there, as the type's own comment says.
    pub(super) unsafe fn at(frame: *const u64) -> Strided<'a> {
        Strided(frame.cast_mut().cast(), PhantomData)
    }

    fn head(self) -> &'a Head {
        // SAFETY: the type's invariant.
        unsafe { &*self.0 }
    }

    pub fn prim(self) -> Prim {
        Prim::ALL[self.head().tag as u8 as usize]
    }

    pub fn owner(self) -> Buffer {
        self.head().owner
    }

    pub fn data(self) -> *mut u8 {
        self.head().data
    }

    pub fn axes(self) -> &'a [Axis] {
        // SAFETY: the tag says how many axes follow the head.
        unsafe { std::slice::from_raw_parts(self.0.add(1).cast(), (self.head().tag >> 8) as usize) }
    }

    /// The description itself.
    pub fn frame(self) -> &'a [u64] {
        // SAFETY: the head and the axes are words, side by side.
        unsafe { std::slice::from_raw_parts(self.0.cast(), HEAD_WORDS + 2 * self.axes().len()) }
    }

    /// The next one in the same frame, which must exist before it's used.
    pub(super) fn next(self) -> Strided<'a> {
        Strided(self.0.cast::<u64>().wrapping_add(self.frame().len()).cast(), PhantomData)
    }

    fn extents(self) -> impl Iterator<Item = i64> {
        self.axes().iter().map(|axis| axis.extent)
    }

    pub fn shape(self) -> Vec<i64> {
        self.extents().collect()
    }

    pub fn element_count(self) -> i64 {
        self.extents().fold(1, i64::saturating_mul)
    }

    fn is_dense(self) -> bool {
        let mut expected = self.prim().bytes() as i64;
        self.axes().iter().rev().all(|axis| {
            let fits = axis.extent == 1 || axis.stride == expected;
            expected = expected.wrapping_mul(axis.extent);
            fits
        })
    }

    /// Whether it's sure that no two indices reach one element.
    pub fn is_one_to_one(self) -> bool {
        let mut axes: Vec<&Axis> = self.axes().iter().filter(|axis| axis.extent > 1).collect();
        axes.sort_by_key(|axis| axis.stride.unsigned_abs());
        let mut reach = 0u64;
        axes.into_iter().all(|axis| {
            let (inner, stride) = (reach, axis.stride.unsigned_abs());
            reach = reach.saturating_add(stride.saturating_mul(axis.extent as u64 - 1));
            stride > inner
        })
    }

    /// Copies from an array of the same shape.
    fn assign(self, source: Strided<'_>) {
        let bytes = self.element_count() as usize * self.prim().bytes();
        if bytes > 0 && self.is_dense() && source.is_dense() {
            // SAFETY: the type's invariant, and the callers have compared the shapes.
            return unsafe { std::ptr::copy(source.data(), self.data(), bytes) };
        }
        match self.prim().bytes() {
            1 => self.zip(source, |_, new: u8| new),
            2 => self.zip(source, |_, new: u16| new),
            4 => self.zip(source, |_, new: u32| new),
            _ => self.zip(source, |_, new: u64| new),
        }
    }

    pub(super) fn fill(self, value: Scalar) {
        let (bits, mut frame) = (value.bits(), self.frame().to_vec());
        frame[DATA_WORD] = (&raw const bits).expose_provenance() as u64;
        frame[HEAD_WORDS + 1..].iter_mut().step_by(2).for_each(|stride| *stride = 0);
        // SAFETY: with no strides, each element is the low end of `bits`.
        self.assign(unsafe { Strided::new(&frame) });
    }

    /// Combines each element with its fellow in an array of the same shape.
    pub(super) fn merge(self, op: BinaryOp, source: Strided<'_>) {
        let prim = self.prim();
        let slowly = |a, b| op.apply(Scalar::from_bits(prim, a), Scalar::from_bits(prim, b)).bits();
        match (op, prim, prim.bytes()) {
            (BinaryOp::Add, Prim::F16, _) => self.zip(source, |a: f16, b| a + b),
            (BinaryOp::Add, Prim::F32, _) => self.zip(source, |a: f32, b| a + b),
            (BinaryOp::Add, Prim::F64, _) => self.zip(source, |a: f64, b| a + b),
            (BinaryOp::Add, _, 4) => self.zip(source, u32::wrapping_add),
            (BinaryOp::Add, _, 8) => self.zip(source, u64::wrapping_add),
            (.., 1) => self.zip(source, |a: u8, b| slowly(a.into(), b.into()) as u8),
            (.., 2) => self.zip(source, |a: u16, b| slowly(a.into(), b.into()) as u16),
            (.., 4) => self.zip(source, |a: u32, b| slowly(a.into(), b.into()) as u32),
            _ => self.zip(source, slowly),
        }
    }

    fn zip<T: Copy>(self, source: Strided<'_>, combine: impl Fn(T, T) -> T) {
        let count = self.element_count();
        let whole = [Axis { extent: count, stride: size_of::<T>() as i64 }];
        let (to, from) = match self.is_dense() && source.is_dense() {
            true => (&whole[..], &whole[..]),
            false => (self.axes(), source.axes()),
        };
        if count > 0 {
            // SAFETY: the type's invariant, and the callers have compared the shapes.
            unsafe { zip_axes(self.data().cast(), to, source.data().cast(), from, &combine) }
        }
    }
}

/// # Safety
/// Both lists of axes have the same extents, and reach only valid elements.
unsafe fn zip_axes<T: Copy>(
    target: *mut T,
    to: &[Axis],
    source: *const T,
    from: &[Axis],
    combine: &impl Fn(T, T) -> T,
) {
    let (extent, unit) = (to[0].extent as isize, size_of::<T>() as isize);
    // SAFETY: the caller's promise.
    let row = |step: isize, source_step: isize| unsafe {
        for i in 0..extent {
            let place = target.byte_offset(i * step);
            *place = combine(*place, *source.byte_offset(i * source_step));
        }
    };
    match (to[0].stride as isize, from[0].stride as isize) {
        (step, source_step) if to.len() > 1 => (0..extent).for_each(|i| {
            let target = target.wrapping_byte_offset(i * step);
            let source = source.wrapping_byte_offset(i * source_step);
            // SAFETY: the caller's promise.
            unsafe { zip_axes(target, &to[1..], source, &from[1..], combine) }
        }),
        // With steps that it knows, the compiler uses vectors.
        steps if steps == (unit, unit) => row(unit, unit),
        steps if steps == (unit, 0) => row(unit, 0),
        (step, source_step) => row(step, source_step),
    }
}

impl Context<'_> {
    fn buffer_for(&mut self, prim: Prim, shape: &[i64]) -> Option<Buffer> {
        let times = |bytes: usize, &extent: &i64| bytes.saturating_mul(extent as usize);
        let buffer = self.buffer(shape.iter().fold(prim.bytes(), times));
        buffer.or_else(|| self.fail(Cause::Memory { shape: shape.to_vec() }))
    }

    /// The description of a new array of the same type and shape.
    pub(super) fn array_like(&mut self, model: Strided<'_>) -> Option<Vec<u64>> {
        let (shape, mut frame) = (model.shape(), Vec::new());
        let buffer = self.buffer_for(model.prim(), &shape)?;
        describe(&mut frame, model.prim(), buffer, buffer.data(), &shape);
        Some(frame)
    }

    /// Copies an array out of the run.
    pub fn export(&mut self, result: Strided<'_>) -> Option<Array> {
        let (prim, shape) = (result.prim(), result.shape());
        if result.owner() == Buffer::borrowed() || !result.is_dense() {
            // A view can repeat more elements than memory holds, and `Array` can't refuse.
            let trial = self.buffer_for(prim, &shape)?;
            heap::release(self, trial);
        }
        let mut array = Array::zeros(prim, shape.iter().map(|&extent| extent as usize).collect());
        let mut frame = Vec::new();
        describe(&mut frame, prim, Buffer::borrowed(), array.bytes_mut().as_mut_ptr(), &shape);
        // SAFETY: the frame describes `array`.
        unsafe { Strided::new(&frame) }.assign(result);
        Some(array)
    }

    fn agree(&mut self, target: Strided<'_>, source: Strided<'_>) -> Option<()> {
        let both_empty = || target.element_count() == 0 && source.element_count() == 0;
        if target.extents().eq(source.extents()) || both_empty() {
            return Some(());
        }
        self.fail(Cause::Shape { expected: target.shape(), found: source.shape() })
    }
}

/// A dense array's buffer, or none on failure.
///
/// # Safety
/// `shape` points at as many extents as `tag` says.
pub unsafe extern "C" fn allocate(
    context: &mut Context<'_>,
    tag: u64,
    shape: *const i64,
) -> Buffer {
    // SAFETY: the caller's promise.
    let shape = unsafe { std::slice::from_raw_parts(shape, (tag >> 8) as usize) };
    context.buffer_for(Prim::ALL[tag as u8 as usize], shape).unwrap_or(Buffer::borrowed())
}

/// Trades a reference to an array for the only reference to a dense one with the same elements.
/// Its owner and data are written over the old ones.
pub extern "C" fn make_unique(context: &mut Context<'_>, array: Strided<'_>) -> Status {
    if array.owner().is_unique() && array.is_dense() {
        return Status::Done;
    }
    let Some(frame) = context.array_like(array) else { return Status::Failed };
    // SAFETY: the frame describes a new buffer.
    let copy = unsafe { Strided::new(&frame) };
    copy.assign(array);
    context.local.usage.copies += 1;
    heap::release(context, array.owner());
    // SAFETY: the description is in the caller's frame, and nothing borrows it.
    unsafe { array.0.write(copy.0.read()) };
    Status::Done
}

/// Of two descriptions in a row, fails unless their shapes are the same.
pub extern "C" fn compare_shapes(context: &mut Context<'_>, first: Strided<'_>) -> Status {
    context.agree(first, first.next()).into()
}

/// Of two descriptions in a row, copies the second's elements to the first.
pub extern "C" fn copy(context: &mut Context<'_>, target: Strided<'_>) -> Status {
    context.agree(target, target.next()).map(|()| target.assign(target.next())).into()
}

/// Fills a dense array with the `count` that are described after it: its rows, or runs of them.
pub extern "C" fn join(context: &mut Context<'_>, whole: Strided<'_>, count: usize) -> Status {
    let (mut piece, mut frame) = (whole, whole.frame().to_vec());
    let is_row = whole.next().axes().len() < whole.axes().len();
    if is_row {
        frame.drain(HEAD_WORDS..HEAD_WORDS + 2);
        frame[0] = whole.next().head().tag;
    }
    for _ in 0..count {
        piece = piece.next();
        let rows = if is_row { 1 } else { piece.axes()[0].extent };
        if !is_row {
            frame[HEAD_WORDS] = rows as u64;
        }
        // SAFETY: the whole has a row for each of the pieces' rows, and these are the next.
        let part = unsafe { Strided::new(&frame) };
        if context.agree(part, piece).is_none() {
            return Status::Failed;
        }
        part.assign(piece);
        frame[DATA_WORD] =
            frame[DATA_WORD].wrapping_add_signed(rows.wrapping_mul(whole.axes()[0].stride));
    }
    Status::Done
}

/// Of two descriptions in a row, adds the second's elements to the first's.
pub extern "C" fn accumulate(context: &mut Context<'_>, target: Strided<'_>) -> Status {
    let add = |()| target.merge(addition(target.prim()), target.next());
    context.agree(target, target.next()).map(add).into()
}

/// How an accumulator of this type adds.
pub fn addition(prim: Prim) -> BinaryOp {
    if prim == Prim::Bool { BinaryOp::Or } else { BinaryOp::Add }
}
