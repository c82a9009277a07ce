//! A machine for each kind of register of AVX2 and AVX-512. To have one is proof that the processor
//! has its instructions.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::Vectors;
use crate::{Format, Machine, Operation, Real};

/// Generated code has just written the floats, 16 bytes at a time. A wider load would wait for those
/// stores to reach the cache, and only volatile loads are safe from being merged into one.
#[inline(always)]
unsafe fn load_256(from: *const __m128) -> __m256 {
    // SAFETY: as for `Vectors::load`.
    unsafe { _mm256_set_m128(from.add(1).read_volatile(), from.read_volatile()) }
}

#[inline(always)]
unsafe fn load_512(from: *const __m128) -> __m512 {
    // SAFETY: as for `Vectors::load`.
    unsafe {
        _mm512_insertf32x8::<1>(_mm512_castps256_ps512(load_256(from)), load_256(from.add(2)))
    }
}

/// Defines methods that are one instruction each.
macro_rules! instructions {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe, clippy::missing_transmute_annotations, clippy::useless_transmute)]
        fn $name(&mut self, $($parameter: $type),*) -> $result {
            // SAFETY: `self` proves that the processor has it, and any bits make a valid vector.
            unsafe { $body }
        }
    )*};
}

/// The numbers at the end put a selection's `(mask, yes, no)` in its instruction's order.
macro_rules! machine {
    (
        $name:ident: [$element:ty; $lanes:literal] in $float:ty, $mask:ty;
        $load:ident, $splat:ident, $compare:ident, $sqrt:ident, $fma:ident;
        $add:ident, $sub:ident, $mul:ident, $div:ident, $and:ident, $or:ident, $xor:ident;
        $add_bits:ident, $left:ident, $right:ident;
        $both:path, $either:path, $bits:path, $select:ident($($order:tt),*)
    ) => {
        pub(crate) struct $name(());

        impl Vectors for $name {
            type Element = $element;
            const LANES: usize = $lanes;

            #[inline(always)]
            unsafe fn new() -> Self {
                $name(())
            }

            #[inline(always)]
            #[allow(clippy::missing_transmute_annotations, clippy::useless_transmute)]
            unsafe fn load(&mut self, from: *const $element) -> $float {
                // SAFETY: the caller's promise.
                unsafe { transmute($load(from.cast())) }
            }

            instructions! {
                fn bits(mask: $mask) -> u32 { $bits(mask) as _ }
            }
        }

        impl Machine for $name {
            type Float = $float;
            type Mask = $mask;

            #[inline(always)]
            fn format(&self) -> &'static Format {
                <$element>::FORMAT
            }

            instructions! {
                fn with_bits(bits: u64) -> $float { $splat(<$element>::from_word(bits)) }
                fn apply(operation: Operation, a: $float, b: $float) -> $float {
                    match operation {
                        Operation::Add => $add(a, b),
                        Operation::Sub => $sub(a, b),
                        Operation::Mul => $mul(a, b),
                        Operation::Div => $div(a, b),
                        Operation::AddBits => transmute($add_bits(transmute(a), transmute(b))),
                        Operation::And => $and(a, b),
                        Operation::Or => $or(a, b),
                        Operation::Xor => $xor(a, b),
                    }
                }
                fn fma(a: $float, b: $float, c: $float) -> $float { $fma(a, b, c) }
                fn sqrt(a: $float) -> $float { $sqrt(a) }
                fn shift(a: $float, count: i32) -> $float {
                    let (bits, by) = (transmute(a), _mm_cvtsi32_si128(count.abs()));
                    transmute(if count < 0 { $right(bits, by) } else { $left(bits, by) })
                }
                fn less(a: $float, b: $float) -> $mask { $compare::<_CMP_LT_OQ>(a, b) }
                fn equal(a: $float, b: $float) -> $mask { $compare::<_CMP_EQ_OQ>(a, b) }
                fn both(a: $mask, b: $mask) -> $mask { $both(a, b) }
                fn either(a: $mask, b: $mask) -> $mask { $either(a, b) }
                fn select(mask: $mask, yes: $float, no: $float) -> $float {
                    let operands = (mask, yes, no);
                    $select($(operands.$order),*)
                }
            }
        }
    };
}

machine! {
    F32x8: [f32; 8] in __m256, __m256;
    load_256, _mm256_set1_ps, _mm256_cmp_ps, _mm256_sqrt_ps, _mm256_fmadd_ps;
    _mm256_add_ps, _mm256_sub_ps, _mm256_mul_ps, _mm256_div_ps,
    _mm256_and_ps, _mm256_or_ps, _mm256_xor_ps;
    _mm256_add_epi32, _mm256_sll_epi32, _mm256_srl_epi32;
    _mm256_and_ps, _mm256_or_ps, _mm256_movemask_ps, _mm256_blendv_ps(2, 1, 0)
}

machine! {
    F64x4: [f64; 4] in __m256d, __m256d;
    load_256, _mm256_set1_pd, _mm256_cmp_pd, _mm256_sqrt_pd, _mm256_fmadd_pd;
    _mm256_add_pd, _mm256_sub_pd, _mm256_mul_pd, _mm256_div_pd,
    _mm256_and_pd, _mm256_or_pd, _mm256_xor_pd;
    _mm256_add_epi64, _mm256_sll_epi64, _mm256_srl_epi64;
    _mm256_and_pd, _mm256_or_pd, _mm256_movemask_pd, _mm256_blendv_pd(2, 1, 0)
}

machine! {
    F32x16: [f32; 16] in __m512, __mmask16;
    load_512, _mm512_set1_ps, _mm512_cmp_ps_mask, _mm512_sqrt_ps, _mm512_fmadd_ps;
    _mm512_add_ps, _mm512_sub_ps, _mm512_mul_ps, _mm512_div_ps,
    _mm512_and_ps, _mm512_or_ps, _mm512_xor_ps;
    _mm512_add_epi32, _mm512_sll_epi32, _mm512_srl_epi32;
    _kand_mask16, _kor_mask16, u32::from, _mm512_mask_blend_ps(0, 2, 1)
}

machine! {
    F64x8: [f64; 8] in __m512d, __mmask8;
    load_512, _mm512_set1_pd, _mm512_cmp_pd_mask, _mm512_sqrt_pd, _mm512_fmadd_pd;
    _mm512_add_pd, _mm512_sub_pd, _mm512_mul_pd, _mm512_div_pd,
    _mm512_and_pd, _mm512_or_pd, _mm512_xor_pd;
    _mm512_add_epi64, _mm512_sll_epi64, _mm512_srl_epi64;
    _kand_mask8, _kor_mask8, u32::from, _mm512_mask_blend_pd(0, 2, 1)
}
