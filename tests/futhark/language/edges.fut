-- Values at the edges: shifts past the width, half precision, and lengths that would wrap.

-- ==
-- entry: shifts
-- input { 64u64 } output { 18446744073709551615u64 0u64 -1i64 0i64 }
-- input { 1u64 } output { 1u64 128u64 -128i64 9223372036854775680i64 }
entry shifts (n: u64) = ((1u64 << n) - 1, 256u64 >> n, -256i64 >> i64.u64 n, (i64.>>>) (-256) (i64.u64 n))

-- ==
-- entry: absent_bit
-- input { 9 } output { 0u8 255u8 0 }
-- input { 256 } output { 0u8 255u8 0 }
-- input { -1 } output { 0u8 255u8 0 }
entry absent_bit (bit: i32) = (u8.set_bit bit 0 1, u8.set_bit bit 255 0, u8.get_bit bit 127)

-- ==
-- entry: half
-- input { 60000f16 } output { [0f32, 0f32, 1f32, 30000f32, 0.5f32] }
entry half (x: f16) =
  let n = i64.f16 x
  in map f32.f16 [f16.lerp (-x) x 0.5, f16.sinpi x, f16.cospi x, f16.mad 300 300 (-x), f16.from_fraction (2 * n) (4 * n)]

-- The number is just above a tie, which the nearest `f32` is on.
-- ==
-- entry: rounds_once
-- input { 1.00048828125001 } output { 15361u16 }
entry rounds_once (x: f64) = f16.to_bits (f16.f64 x)

-- ==
-- entry: joined
-- input { 4611686018427387903i64 } output { 9223372036854775806i64 }
-- input { 4611686018427387904i64 } error: can't have
entry joined (n: i64) = length (iota n ++ iota n)

-- ==
-- entry: merged
-- input { 3037000499i64 } output { 9223372030926249001i64 }
-- input { 3037000500i64 } error: can't have
-- input { 4294967296i64 } error: can't have
entry merged (n: i64) = length (flatten (replicate n (iota n)))

-- ==
-- entry: whole_range
-- input { -9223372036854775808i64 9223372036854775807i64 } error: invalid
entry whole_range (a: i64) (b: i64) = length (a...b)

-- ==
-- entry: long_steps
-- input { -9223372036854775808i64 0i64 9223372036854775807i64 } output { [-9223372036854775808i64, 0i64] 2i64 }
-- input { -6000000000000000000i64 0i64 6000000000000000000i64 }
-- output { [-6000000000000000000i64, 0i64, 6000000000000000000i64] 2i64 }
-- input { 5i64 7i64 5i64 } output { [5i64] 0i64 }
entry long_steps (a: i64) (b: i64) (c: i64) = (a..b...c, length (a..b..<c))

-- ==
-- entry: strided
-- input { -1i64 -3i64 } output { [4, 1] }
-- input { -2i64 -3i64 } error: out of bounds
-- input { -9223372036854775808i64 9223372036854775807i64 } error: out of bounds
entry strided (end: i64) (stride: i64) = [0i32, 1, 2, 3, 4][4:end:stride]

-- An `open` supplies no entry point, and hides none.
-- ==
-- input { 1 } output { 2 }
def main (x: i32) = x + 1

open {def main (x: i32) = x + 100 def strided = 0i32}
