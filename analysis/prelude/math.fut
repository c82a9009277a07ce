-- | A module of operations for each primitive type, and the module types that
-- let a parametric module work on any of them.

local module intrinsics = import "intrinsics"

-- | A type that every primitive type converts to: `f32.i64 n` is `n` as an `f32`.
module type from_prim = {
  -- | The type that the module works on.
  type t
  -- | Converts an `i8`. Only a wider signed or a floating-point type keeps a negative value.
  val i8 : i8 -> t
  -- | Converts an `i16`. Only a wider signed or a floating-point type keeps a negative value.
  val i16 : i16 -> t
  -- | Converts an `i32`. Only a wider signed or a floating-point type keeps a negative value.
  val i32 : i32 -> t
  -- | Converts an `i64`. A narrower integer type keeps the low bits.
  val i64 : i64 -> t
  -- | Converts a `u8`. An integer type too narrow for it keeps the low bits.
  val u8 : u8 -> t
  -- | Converts a `u16`. An integer type too narrow for it keeps the low bits.
  val u16 : u16 -> t
  -- | Converts a `u32`. An integer type too narrow for it keeps the low bits.
  val u32 : u32 -> t
  -- | Converts a `u64`. An integer type too narrow for it keeps the low bits.
  val u64 : u64 -> t
  -- | Converts an `f16`. An integer type drops the fraction, and gives 0 for NaN and infinities.
  val f16 : f16 -> t
  -- | Converts an `f32`. An integer type drops the fraction, and gives 0 for NaN and infinities.
  val f32 : f32 -> t
  -- | Converts an `f64`. An integer type drops the fraction, and gives 0 for NaN and infinities.
  val f64 : f64 -> t
  -- | 1 for `true`, 0 for `false`.
  val bool : bool -> t
}

-- | What integers and floating-point numbers have in common.
module type numeric = {
  include from_prim
  -- | Addition. Integers wrap around.
  val (+) : t -> t -> t
  -- | Subtraction. Integers wrap around.
  val (-) : t -> t -> t
  -- | Multiplication. Integers wrap around.
  val (*) : t -> t -> t
  -- | Division. Integers round down, and fail on a zero divisor.
  val (/) : t -> t -> t
  -- | The remainder. For integers it has the divisor's sign, for floats the dividend's.
  val (%) : t -> t -> t
  -- | Raises to a power. Integers fail on a negative exponent.
  val (**) : t -> t -> t
  -- | The number as an `i64`, without any fraction.
  val to_i64 : t -> i64
  -- | Whether two numbers are equal. NaN equals nothing.
  val (==) : t -> t -> bool
  -- | Whether the left number is the smaller.
  val (<) : t -> t -> bool
  -- | Whether the left number is the larger.
  val (>) : t -> t -> bool
  -- | Whether the left number is at most the right.
  val (<=) : t -> t -> bool
  -- | Whether the left number is at least the right.
  val (>=) : t -> t -> bool
  -- | Whether two numbers differ. NaN differs from everything.
  val (!=) : t -> t -> bool
  -- | Prefix `-` as a function.
  val neg : t -> t
  -- | The larger of two numbers; if one is NaN, the other.
  val max : t -> t -> t
  -- | The smaller of two numbers; if one is NaN, the other.
  val min : t -> t -> t
  -- | The number without its sign.
  val abs : t -> t
  -- | -1, 0 or 1 for a negative, zero or positive number. NaN stays NaN.
  val sgn : t -> t
  -- | The number that none exceeds: infinity, for floats.
  val highest : t
  -- | The number that none is below: minus infinity, for floats.
  val lowest : t
  -- | Adds up the elements; 0 if there are none.
  val sum [n] : [n]t -> t
  -- | Multiplies the elements; 1 if there are none.
  val product [n] : [n]t -> t
  -- | The largest element; `lowest` if there are none.
  val maximum [n] : [n]t -> t
  -- | The smallest element; `highest` if there are none.
  val minimum [n] : [n]t -> t
}

-- | Integers of a fixed width, signed or not.
module type integral = {
  include numeric
  -- | Division that rounds towards zero: `-7 // 2` is `-3`.
  val (//) : t -> t -> t
  -- | The remainder of `//`, which has the dividend's sign.
  val (%%) : t -> t -> t
  -- | The bits that are set in both.
  val (&) : t -> t -> t
  -- | The bits that are set in either.
  val (|) : t -> t -> t
  -- | The bits that are set in just one.
  val (^) : t -> t -> t
  -- | Flips every bit.
  val not : t -> t
  -- | Shifts left, filling with zeros. Every shift by the width or more moves all bits out.
  val (<<) : t -> t -> t
  -- | Shifts right, filling with the top bit. Unlike the built-in `>>`, it does so for unsigned types too.
  val (>>) : t -> t -> t
  -- | Shifts right, always filling with zeros.
  val (>>>) : t -> t -> t
  -- | The width of the type.
  val num_bits : i32
  -- | `get_bit i x` is bit `i` of `x`, where bit 0 is the lowest.
  val get_bit : i32 -> t -> i32
  -- | `set_bit i x b` is `x` with bit `i` changed to `b`, which is 0 or 1. A bit that `x` lacks changes nothing.
  val set_bit : i32 -> t -> i32 -> t
  -- | How many bits are set.
  val popc : t -> i32
  -- | The upper half of the product at twice the width.
  val mul_hi : (x: t) -> (y: t) -> t
  -- | `mul_hi a b + c`.
  val mad_hi : (a: t) -> (b: t) -> (c: t) -> t
  -- | How many zeros stand above the highest set bit; the width, for 0.
  val clz : t -> i32
  -- | How many zeros stand below the lowest set bit; the width, for 0.
  val ctz : t -> i32
}

-- | Numbers with fractions, and the elementary functions on them.
module type real = {
  include numeric
  -- | `1 / x`.
  val recip : t -> t
  -- | The first integer divided by the second.
  val from_fraction : i64 -> i64 -> t
  -- | The number as an `f64`.
  val to_f64 : t -> f64
  -- | The square root; NaN below zero.
  val sqrt : t -> t
  -- | `1 / sqrt x`.
  val rsqrt : t -> t
  -- | The cube root, of negative numbers too.
  val cbrt : t -> t
  -- | `e ** x`.
  val exp : t -> t
  -- | The sine of an angle in radians.
  val sin : t -> t
  -- | The cosine of an angle in radians.
  val cos : t -> t
  -- | The tangent of an angle in radians.
  val tan : t -> t
  -- | `sin (pi * x)`, accurate for large `x` too.
  val sinpi : t -> t
  -- | `cos (pi * x)`, accurate for large `x` too.
  val cospi : t -> t
  -- | `tan (pi * x)`, accurate for large `x` too.
  val tanpi : t -> t
  -- | The angle with this sine, from `-pi / 2` to `pi / 2`.
  val asin : t -> t
  -- | The angle with this cosine, from 0 to `pi`.
  val acos : t -> t
  -- | The angle with this tangent, from `-pi / 2` to `pi / 2`.
  val atan : t -> t
  -- | `asin x / pi`.
  val asinpi : t -> t
  -- | `acos x / pi`.
  val acospi : t -> t
  -- | `atan x / pi`.
  val atanpi : t -> t
  -- | The hyperbolic sine.
  val sinh : t -> t
  -- | The hyperbolic cosine.
  val cosh : t -> t
  -- | The hyperbolic tangent, which lies between -1 and 1.
  val tanh : t -> t
  -- | Undoes `sinh`.
  val asinh : t -> t
  -- | Undoes `cosh`; NaN below 1.
  val acosh : t -> t
  -- | Undoes `tanh`; NaN outside -1 to 1.
  val atanh : t -> t
  -- | `atan2 y x` is the angle of the point `(x, y)`, from `-pi` to `pi`.
  val atan2 : t -> t -> t
  -- | `atan2 y x / pi`.
  val atan2pi : t -> t -> t
  -- | `sqrt (x * x + y * y)`, with no overflow on the way.
  val hypot : t -> t -> t
  -- | The gamma function: `gamma (n + 1)` is the factorial of `n`.
  val gamma : t -> t
  -- | `log (abs (gamma x))`, with no overflow on the way.
  val lgamma : t -> t
  -- | Gauss's error function.
  val erf : t -> t
  -- | `1 - erf x`, accurate for large `x` too.
  val erfc : t -> t
  -- | `lerp a b w` goes in a straight line from `a` at `w = 0` to `b` at `w = 1`.
  val lerp : t -> t -> t -> t
  -- | The logarithm to base `e`.
  val log : t -> t
  -- | The logarithm to base 2.
  val log2 : t -> t
  -- | The logarithm to base 10.
  val log10 : t -> t
  -- | `log (1 + x)`, accurate for tiny `x` too.
  val log1p : t -> t
  -- | The nearest whole number that isn't smaller.
  val ceil : t -> t
  -- | The nearest whole number that isn't larger.
  val floor : t -> t
  -- | The number without its fraction.
  val trunc : t -> t
  -- | The nearest whole number; the even one, on a tie.
  val round : t -> t
  -- | `a * b + c`, with no promise about how it is rounded.
  val mad : (a: t) -> (b: t) -> (c: t) -> t
  -- | `a * b + c`, rounded only once.
  val fma : (a: t) -> (b: t) -> (c: t) -> t
  -- | Whether this is an infinity, of either sign.
  val isinf : t -> bool
  -- | Whether this is NaN, which `==` can't tell.
  val isnan : t -> bool
  -- | Positive infinity.
  val inf : t
  -- | Not a number: the result of `0 / 0`.
  val nan : t
  -- | A circle's circumference over its diameter.
  val pi : t
  -- | The base of `exp` and `log`.
  val e : t
}

-- | IEEE 754 binary floating-point numbers, with access to their bits.
module type float = {
  include real
  -- | The unsigned integer type of the same width.
  type int_t
  -- | The number that these bits encode.
  val from_bits : int_t -> t
  -- | The bits that encode this number.
  val to_bits : t -> int_t
  -- | The width of the type.
  val num_bits : i32
  -- | `get_bit i x` is bit `i` of `to_bits x`.
  val get_bit : i32 -> t -> i32
  -- | `set_bit i x b` is `x` with bit `i` of its encoding changed to `b`.
  val set_bit : i32 -> t -> i32 -> t
  -- | The gap between 1 and the next number up.
  val epsilon : t
  -- | The neighbour of `x` on the side of `y`.
  val nextafter : (x: t) -> (y: t) -> t
  -- | `ldexp x k` is `x` times 2 to the power `k`.
  val ldexp : t -> i32 -> t
  -- | The magnitude of `x` with the sign of `y`.
  val copysign : (x: t) -> (y: t) -> t
}

local module conversions (P: {type t}) = {
  type t = P.t
  def i8 (x: i8) : t = intrinsics.convert x
  def i16 (x: i16) : t = intrinsics.convert x
  def i32 (x: i32) : t = intrinsics.convert x
  def i64 (x: i64) : t = intrinsics.convert x
  def u8 (x: u8) : t = intrinsics.convert x
  def u16 (x: u16) : t = intrinsics.convert x
  def u32 (x: u32) : t = intrinsics.convert x
  def u64 (x: u64) : t = intrinsics.convert x
  def f16 (x: f16) : t = intrinsics.convert x
  def f32 (x: f32) : t = intrinsics.convert x
  def f64 (x: f64) : t = intrinsics.convert x
  def bool (x: bool) : t = intrinsics.convert x
}

local module numbers (P: {type t val lowest : t val highest : t}) = {
  open conversions P
  open intrinsics.number P
  def lowest : t = P.lowest
  def highest : t = P.highest
  def to_i64 (x: t) : i64 = intrinsics.convert x
  def sum [n] (xs: [n]t) : t = intrinsics.reduce_comm (+) (i32 0) xs
  def product [n] (xs: [n]t) : t = intrinsics.reduce_comm (*) (i32 1) xs
  def maximum [n] (xs: [n]t) : t = intrinsics.reduce_comm max lowest xs
  def minimum [n] (xs: [n]t) : t = intrinsics.reduce_comm min highest xs
}

-- The count of a shift to this bit. One out of range mustn't wrap into it in a narrower type.
local def distance (width: i32) (bit: i32) : i32 = if bit < 0 || bit > width then width else bit

local module integers (P: {type t val num_bits : i32 val lowest : t val highest : t}) = {
  open numbers P
  open intrinsics.integer P
  def num_bits : i32 = P.num_bits
  def get_bit (bit: i32) (x: t) : i32 = intrinsics.convert ((x >> i32 (distance num_bits bit)) & i32 1)
  def set_bit (bit: i32) (x: t) (b: i32) : t =
    let count = i32 (distance num_bits bit) in (x & not (i32 1 << count)) | (i32 b << count)
  def mad_hi (a: t) (b: t) (c: t) : t = mul_hi a b + c
}

-- The functions that take several steps. These are done in the type `wide`, and rounded to `t` once.
local module composites (P: {type t type wide}) = {
  local module W = {type t = P.wide}
  local open intrinsics.number W
  local open intrinsics.float W
  local def wide 'a (x: a) : P.wide = intrinsics.convert x
  local def narrow (x: P.wide) : P.t = intrinsics.convert x
  local def pi = wide 3.141592653589793f64
  local def is_odd (whole: P.wide) : bool = trunc (whole * wide 0.5f64) * wide 2f64 != whole

  -- Whole half turns come off exactly, before the product with `pi` rounds.
  local def sine (x: P.wide) : P.wide =
    let turns = round x
    in sin (pi * (if turns == wide 0f64 then x else if is_odd turns then turns - x else x - turns))

  local def cosine (x: P.wide) : P.wide =
    let turns = round x
    let rest = x - turns
    let size = if abs rest <= wide 0.25f64 then cos (pi * rest) else sin (pi * (wide 0.5f64 - abs rest))
    in if is_odd turns then neg size else size

  def from_fraction (a: i64) (b: i64) : P.t = narrow (wide a / wide b)
  def rsqrt (x: P.t) : P.t = narrow (wide 1f64 / sqrt (wide x))
  def sinpi (x: P.t) : P.t = narrow (sine (wide x))
  def cospi (x: P.t) : P.t = narrow (cosine (wide x))
  def tanpi (x: P.t) : P.t = narrow (sine (wide x) / cosine (wide x))
  def asinpi (x: P.t) : P.t = narrow (asin (wide x) / pi)
  def acospi (x: P.t) : P.t = narrow (acos (wide x) / pi)
  def atanpi (x: P.t) : P.t = narrow (atan (wide x) / pi)
  def atan2pi (y: P.t) (x: P.t) : P.t = narrow (atan2 (wide y) (wide x) / pi)
  def lerp (a: P.t) (b: P.t) (w: P.t) : P.t = narrow (wide a + (wide b - wide a) * wide w)
  def mad (a: P.t) (b: P.t) (c: P.t) : P.t = narrow (wide a * wide b + wide c)
}

local module floats (Bits: integral) (P: {type t type wide val epsilon : t}) = {
  open numbers {
    type t = P.t
    def lowest : t = intrinsics.convert (intrinsics.reinterpret 0xfff0000000000000u64 : f64)
    def highest : t = intrinsics.convert (intrinsics.reinterpret 0x7ff0000000000000u64 : f64)
  }
  open intrinsics.float P
  open composites P
  type int_t = Bits.t
  def num_bits : i32 = Bits.num_bits
  def epsilon : t = P.epsilon
  def inf : t = highest
  def nan : t = f64 (intrinsics.reinterpret 0x7ff8000000000000u64)
  def pi : t = f64 3.141592653589793
  def e : t = f64 2.718281828459045
  def to_f64 (x: t) : f64 = intrinsics.convert x
  def from_bits (bits: int_t) : t = intrinsics.reinterpret bits
  def to_bits (x: t) : int_t = intrinsics.reinterpret x
  def get_bit (bit: i32) (x: t) : i32 = Bits.get_bit bit (to_bits x)
  def set_bit (bit: i32) (x: t) (b: i32) : t = from_bits (Bits.set_bit bit (to_bits x) b)
  def isnan (x: t) : bool = x != x
  def isinf (x: t) : bool = abs x == inf
  def recip (x: t) : t = i32 1 / x
}

-- | Conversions to `bool`: every number but zero is `true`.
module bool : from_prim with t = bool = conversions {type t = bool}

-- | Signed integers of 8 bits.
module i8 : integral with t = i8 =
  integers {type t = i8 def num_bits = 8i32 def lowest = -128i8 def highest = 127i8}

-- | Signed integers of 16 bits.
module i16 : integral with t = i16 =
  integers {type t = i16 def num_bits = 16i32 def lowest = -32768i16 def highest = 32767i16}

-- | Signed integers of 32 bits.
module i32 : integral with t = i32 =
  integers {type t = i32 def num_bits = 32i32 def lowest = -2147483648i32 def highest = 2147483647i32}

-- | Signed integers of 64 bits.
module i64 : integral with t = i64 =
  integers {type t = i64 def num_bits = 64i32 def lowest = -9223372036854775808i64 def highest = 9223372036854775807i64}

-- | Unsigned integers of 8 bits.
module u8 : integral with t = u8 =
  integers {type t = u8 def num_bits = 8i32 def lowest = 0u8 def highest = 255u8}

-- | Unsigned integers of 16 bits.
module u16 : integral with t = u16 =
  integers {type t = u16 def num_bits = 16i32 def lowest = 0u16 def highest = 65535u16}

-- | Unsigned integers of 32 bits.
module u32 : integral with t = u32 =
  integers {type t = u32 def num_bits = 32i32 def lowest = 0u32 def highest = 4294967295u32}

-- | Unsigned integers of 64 bits.
module u64 : integral with t = u64 =
  integers {type t = u64 def num_bits = 64i32 def lowest = 0u64 def highest = 18446744073709551615u64}

-- | Double precision: 64 bits, about 16 decimal digits.
module f64 : float with t = f64 with int_t = u64 =
  floats u64 {type t = f64 type wide = f64 def epsilon = 2.220446049250313e-16f64}

-- | Single precision: 32 bits, about 7 decimal digits.
module f32 : float with t = f32 with int_t = u32 =
  floats u32 {type t = f32 type wide = f32 def epsilon = 1.1920929e-7f32}

-- | Half precision: 16 bits, about 3 decimal digits.
module f16 : float with t = f16 with int_t = u16 =
  floats u16 {type t = f16 type wide = f32 def epsilon = 9.765625e-4f16}
