-- Each name of /prelude/math, through parametric modules as libraries use them.

module conversions (T: from_prim) = {
  def all = [T.i8 (-1), T.i16 2, T.i32 3, T.i64 4, T.u8 255, T.u16 6, T.u32 7, T.u64 8, T.f16 9.5, T.f32 0, T.f64 11.5, T.bool true]
}

module numbers (T: numeric) = {
  def arithmetic a b = T.([a + b, a - b, a * b, a / b, a % b, a ** b, neg a, max a b, min a b, abs a, sgn a])
  def order a b = T.([a == b, a != b, a < b, a <= b, a > b, a >= b])
  def totals xs = T.([sum xs, product xs, maximum xs, minimum xs, highest, lowest])
}

module integers (T: integral) = {
  def bitwise a b = T.([a // b, a %% b, a & b, a | b, a ^ b, not a, a << b, a >> b, a >>> b, mul_hi a a, mad_hi a b b])
  def counts a = T.([num_bits, get_bit 1 a, popc a, clz a, ctz a])
}

module to_u32 = conversions u32
module to_f32 = conversions f32
module to_bool = conversions bool
module short = numbers i16
module double = numbers f64
module signed_byte = integers i8
module unsigned_word = integers u16

-- ==
-- entry: convert
-- input {}
-- output { [255u32, 2u32, 3u32, 4u32, 255u32, 6u32, 7u32, 8u32, 9u32, 0u32, 11u32, 1u32] [-1.0f32,
--          2.0f32, 3.0f32, 4.0f32, 255.0f32, 6.0f32, 7.0f32, 8.0f32, 9.5f32, 0.0f32, 11.5f32,
--          1.0f32] [true, true, true, true, true, true, true, true, true, false, true, true] }
entry convert = (to_u32.all, to_f32.all, to_bool.all)

-- ==
-- entry: widen
-- input { -1 -2.5 } output { -1i64 4294967295u64 255u8 -1i64 -2i64 -2.5f64 }
entry widen (i: i32) (x: f64) = (i64.i32 i, u64.i32 i, u8.i32 i, i32.to_i64 i, f64.to_i64 x, f32.to_f64 (f32.f64 x))

-- ==
-- entry: truncate
-- input { -1.5 } output { 255u8 4294967295u32 18446744073709551615u64 -1i16 }
-- input { 1e19 } output { 255u8 4294967295u32 10000000000000000000u64 -1i16 }
-- input { f64.nan } output { 0u8 0u32 0u64 0i16 }
entry truncate (x: f64) = (u8.f64 x, u32.f64 x, u64.f64 x, i16.f64 x)

-- ==
-- entry: integer
-- input { -7i16 2i16 }
-- output { [-5i16, -9i16, -14i16, -4i16, 1i16, 49i16, 7i16, 2i16, -7i16, 7i16, -1i16] [false, true,
--          true, true, false, false] [-5i16, -14i16, 2i16, -7i16, 32767i16, -32768i16] }
entry integer (a: i16) (b: i16) = (short.arithmetic a b, short.order a b, short.totals [a, b])

-- ==
-- entry: float
-- input { 7.5 2.0 }
-- output { [9.5f64, 5.5f64, 15.0f64, 3.75f64, 1.5f64, 56.25f64, -7.5f64, 7.5f64, 2.0f64, 7.5f64,
--          1.0f64] [false, true, false, false, true, true] [9.5f64, 15.0f64, 7.5f64, 2.0f64,
--          f64.inf, -f64.inf] }
entry float (a: f64) (b: f64) = (double.arithmetic a b, double.order a b, double.totals [a, b])

-- ==
-- entry: bits
-- input { -100i8 65532u16 }
-- output { [-33i8, -1i8, 0i8, -97i8, -97i8, 99i8, -32i8, -13i8, 19i8, 39i8, 1i8] [8i32, 0i32, 4i32,
--          0i32, 2i32] [21844u16, 0u16, 0u16, 65535u16, 65535u16, 3u16, 65504u16, 65535u16,
--          8191u16, 65528u16, 5u16] [16i32, 0i32, 14i32, 0i32, 2i32] }
entry bits (a: i8) (b: u16) =
  (signed_byte.bitwise a 3, signed_byte.counts a, unsigned_word.bitwise b 3, unsigned_word.counts b)

-- ==
-- entry: high_bit
-- input { 0u64 } output { 1099511627776u64 0u64 1 }
entry high_bit (a: u64) = let b = u64.set_bit 40 a 1 in (b, u64.set_bit 40 b 0, u64.get_bit 40 b)

-- ==
-- entry: elementary
-- input { 0.3 }
-- output { [3.33333f64, 0.54772f64, 1.82574f64, 0.66943f64, 1.34985f64, -1.20397f64, -1.73696f64,
--          -0.52287f64, 0.26236f64, 3.15588f64, 2.71828f64] [0.29552f64, 0.95533f64, 0.30933f64,
--          0.80901f64, 0.58778f64, 1.37638f64, 0.30452f64, 1.04533f64, 0.29131f64] [0.30469f64,
--          1.26610f64, 0.29145f64, 9.69866e-2f64, 0.40301f64, 9.27735e-2f64, 0.29567f64,
--          1.76918f64, 0.30951f64] [0.10991f64, 3.49883e-2f64, 2.99156f64, 1.09579f64, 0.32862f64,
--          0.67137f64] [2.84527f64, 3.95707f64, 3.95707f64, 0.25f64, 2.4f64, -0.3f64] }
entry elementary (x: f64) =
  f64.(( [recip x, sqrt x, rsqrt x, cbrt x, exp x, log x, log2 x, log10 x, log1p x, hypot x pi, e]
       , [sin x, cos x, tan x, sinpi x, cospi x, tanpi x, sinh x, cosh x, tanh x]
       , [asin x, acos x, atan x, asinpi x, acospi x, atanpi x, asinh x, acosh (x + e), atanh x]
       , [atan2 x e, atan2pi x e, gamma x, lgamma x, erf x, erfc x]
       , [lerp e pi x, mad x e pi, fma x e pi, from_fraction 1 4, ldexp x 3, copysign x (neg e)]
       ))

-- ==
-- entry: whole
-- input { -2.5f32 } output { [-2.0f32, -3.0f32, -2.0f32, -2.0f32] }
-- input { 3.5f32 } output { [4.0f32, 3.0f32, 3.0f32, 4.0f32] }
entry whole (x: f32) = f32.([ceil x, floor x, trunc x, round x])

-- ==
-- entry: encoding
-- input { 1.0f32 }
-- output { [true, false, true, false, true, true] 1065353216u32 [32i32, 1i32] [2.0f32, -1.0f32] }
entry encoding (x: f32) =
  f32.(( [isinf inf, isinf x, isnan nan, isnan x, nextafter x inf - x == epsilon, min nan x == x]
       , to_bits x
       , [num_bits, get_bit 29 x]
       , [from_bits 0x40000000, set_bit 31 x 1]
       ))

-- ==
-- entry: half
-- input { 2048f16 } output { true true 15360u16 }
entry half (x: f16) = (x + 1 == x, f16.nextafter 1 2 - 1 == f16.epsilon, f16.to_bits (x / x))
