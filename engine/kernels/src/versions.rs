//! The kernels, compiled for each set of processor features, and the choice among them.

use crate::function::for_each_function;
#[cfg(target_arch = "x86_64")]
use crate::vectors::{self, F32x8, F32x16, F64x4, F64x8, Pair};
use crate::{Function, Real, scalar};

/// A block holds a multiple of this many floats.
pub const LANES: usize = 8;

type BlockKernel<T> = unsafe extern "C" fn(a: *mut T, b: *const T, count: usize);
type ScalarKernel<T> = unsafe extern "C" fn(T, T) -> T;

/// The kernel replaces `count` floats at `a` by the function of them and of those at `b`, which may
/// be the same. The count is a positive multiple of [`LANES`], and both are aligned to 64 bytes.
pub fn block_kernel<T: Real>(function: Function) -> BlockKernel<T> {
    T::best().blocks[function as usize]
}

pub fn scalar_kernel<T: Real>(function: Function) -> ScalarKernel<T> {
    T::best().scalars[function as usize]
}

/// Every kernel of one type, for one set of features.
pub struct Version<T> {
    pub(crate) is_supported: fn() -> bool,
    pub(crate) blocks: [BlockKernel<T>; Function::ALL.len()],
    pub(crate) scalars: [ScalarKernel<T>; Function::ALL.len()],
}

/// Nothing generic leads to a kernel, or it would be compiled again, and unoptimised, by our users.
pub trait Compiled: Sized + 'static {
    /// The widest is first, and the last runs anywhere.
    fn versions() -> &'static [Version<Self>];
    fn best() -> &'static Version<Self>;
}

macro_rules! blocks {
    ($float:ty, $module:ident[$($machine:ty),*] $(, $features:literal)?) => {{
        $(#[target_feature(enable = $features)])?
        unsafe extern "C" fn block<const F: usize>(a: *mut $float, b: *const $float, count: usize) {
            // SAFETY: the promise of whoever calls a block kernel.
            unsafe { $module::of_block::<$($machine,)* F>(a, b, count) }
        }
        for_each_function!(block)
    }};
}

macro_rules! scalars {
    ($float:ty $(, $features:literal)?) => {{
        $(#[target_feature(enable = $features)])?
        unsafe extern "C" fn one<const F: usize>(a: $float, b: $float) -> $float {
            scalar::of_one::<_, F>([a, b])
        }
        for_each_function!(one)
    }};
}

macro_rules! compile {
    ($float:ty, avx512: $avx512:tt, avx2: $avx2:tt) => {
        impl Compiled for $float {
            fn versions() -> &'static [Version<Self>] {
                #[cfg(target_arch = "x86_64")]
                const FUSED: [ScalarKernel<$float>; Function::ALL.len()] =
                    scalars!($float, "avx2,fma");
                static VERSIONS: &[Version<$float>] = &[
                    #[cfg(target_arch = "x86_64")]
                    Version {
                        is_supported: || {
                            is_x86_feature_detected!("avx512dq")
                                && is_x86_feature_detected!("avx512vl")
                        },
                        blocks: blocks!($float, vectors $avx512, "avx512dq,avx512vl"),
                        scalars: FUSED,
                    },
                    #[cfg(target_arch = "x86_64")]
                    Version {
                        is_supported: || {
                            is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
                        },
                        blocks: blocks!($float, vectors $avx2, "avx2,fma"),
                        scalars: FUSED,
                    },
                    Version {
                        is_supported: || true,
                        blocks: blocks!($float, scalar[$float]),
                        scalars: scalars!($float),
                    },
                ];
                VERSIONS
            }

            fn best() -> &'static Version<Self> {
                let versions = Self::versions();
                let portable = &versions[versions.len() - 1];
                versions.iter().find(|version| (version.is_supported)()).unwrap_or(portable)
            }
        }
    };
}

compile! {
    f32,
    avx512: [Pair<F32x16>, F32x16, F32x8],
    avx2: [Pair<F32x8>, F32x8, F32x8]
}

compile! {
    f64,
    avx512: [Pair<Pair<F64x8>>, Pair<F64x8>, F64x8],
    avx2: [Pair<F64x4>, Pair<F64x4>, Pair<F64x4>]
}
