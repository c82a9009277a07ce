//! Matrix products. Cranelift's vectors stop at 128 bits, and `gemm`'s don't.

use gemm::Parallelism;

use super::array::Strided;
use super::{Context, Status, pool};
use crate::ir::Prim;

/// Each block packs the right operand again, which this many rows make up for.
const BLOCK_ROWS: usize = 96;
/// The fewest multiplications that are worth a block.
const BLOCK_WORK: usize = 1 << 20;

/// Of three descriptions in a row, writes to the first the product of the other two.
pub extern "C" fn contract(context: &mut Context<'_>, product: Strided<'_>) -> Status {
    let matrices = [product, product.next(), product.next().next()];
    match product.prim() {
        _ if product.element_count() == 0 => {}
        Prim::F32 => multiply::<f32>(context.threads, matrices),
        _ => multiply::<f64>(context.threads, matrices),
    }
    Status::Done
}

fn multiply<T: From<u8> + 'static>(threads: usize, matrices: [Strided<'_>; 3]) {
    let [product, left, right] = matrices.map(Strided::axes);
    let [rows, columns] = [0, 1].map(|axis| product[axis].extent as usize);
    let inner = left[1].extent.min(right[0].extent) as usize;
    let [c, a, b] = matrices.map(|matrix| {
        let [down, across] = [0, 1].map(|axis| matrix.axes()[axis].stride / size_of::<T>() as i64);
        (matrix.data().expose_provenance(), down as isize, across as isize)
    });
    let work = (rows * columns).saturating_mul(inner);
    let blocks = (rows / BLOCK_ROWS).min(work / BLOCK_WORK).max(1);
    pool::for_each(threads, blocks, &|block| {
        let [start, end] = [block, block + 1].map(|block| rows * block / blocks);
        let row = |(data, down, _): (usize, isize, isize), row: usize| {
            std::ptr::with_exposed_provenance_mut::<T>(data).wrapping_offset(row as isize * down)
        };
        let (left, right, product) = (row(a, start), row(b, 0), row(c, start));
        let (rows, one, zero) = (end - start, T::from(1), T::from(0));
        // SAFETY: the extents lie within each operand, and blocks write different rows.
        #[rustfmt::skip]
        unsafe {
            gemm::gemm(
                rows, columns, inner,
                product, c.2, c.1, false,
                left, a.2, a.1,
                right, b.2, b.1,
                zero, one, false, false, false, Parallelism::None,
            );
        };
    });
}
