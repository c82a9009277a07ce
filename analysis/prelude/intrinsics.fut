-- | The operations that the rest of the prelude is written in. The engine
-- supplies the body of each, so only their types stand here. Some of those
-- types are looser than the operation: programs use the public names instead.

-- | `f` at each index below `n`, which must be the length of some array.
def build 't (n: i64) (f: i64 -> t) : *[n]t = ???

-- | `f` at each index below `n`. Fails if `n` is negative.
def tabulate 't (n: i64) (f: i64 -> t) : *[n]t = ???

-- | The element at an index that is known to be in bounds.
def at [n] 't (xs: [n]t) (i: i64) : t = ???

-- | A value of the wanted type and shape, all zeros.
def blank 't () : *t = ???

-- | The same value, sharing nothing with its argument.
def copy 't (x: t) : *t = ???

-- | The same value, hidden from the optimiser.
def opaque 't (x: t) : t = ???

-- | A tuple of equally long arrays as an array of tuples.
def zip 'columns 'rows (columns: columns) : *rows = ???

-- | An array of tuples as a tuple of arrays.
def unzip 'rows 'columns (rows: rows) : columns = ???

-- | One array after the other.
def concat [n] [m] 't (xs: [n]t) (ys: [m]t) : *[n + m]t = ???

-- | The two outer dimensions exchanged.
def transpose [n] [m] 't (xs: [n][m]t) : [m][n]t = ???

-- | The two outer dimensions merged.
def flatten [n] [m] 't (xs: [n][m]t) : [n * m]t = ???

-- | The outer dimension cut into `n` rows of `m`. Fails unless they fill it.
def unflatten [k] 't (n: i64) (m: i64) (xs: [k]t) : [n][m]t = ???

-- | A fold with an associative operator.
def reduce [n] 't (op: t -> t -> t) (ne: t) (xs: [n]t) : t = ???

-- | A fold with an associative and commutative operator.
def reduce_comm [n] 't (op: t -> t -> t) (ne: t) (xs: [n]t) : t = ???

-- | The fold of every non-empty prefix.
def scan [n] 't (op: t -> t -> t) (ne: t) (xs: [n]t) : *[n]t = ???

-- | `dest` with each value written at its place: an index, or a tuple of them.
def scatter [n] 'dest 'place 't (dest: *dest) (places: [n]place) (values: [n]t) : *dest = ???

-- | `dest` with each value combined into its place: an index, or a tuple of them.
def histogram [n] 'dest 'place 't (dest: *dest) (op: t -> t -> t) (ne: t) (places: [n]place) (values: [n]t) : *dest = ???

-- | `run dest`, during which `merge` is `op`.
def merging [k] 't (op: t -> t -> t) (run: *[k]t -> [k]t) (dest: *[k]t) : *[k]t = ???

-- | The operator of the innermost `merging`.
def merge 't (old: t) (new: t) : *t = ???

-- | `f x` and its tangent.
def jvp2 'a 'b (f: a -> b) (x: a) (dx: a) : (b, b) = ???

-- | `f x` and the adjoint of `x`.
def vjp2 'a 'b (f: a -> b) (x: a) (dy: b) : (b, a) = ???

-- | The second part of `f x`, with `back` as its reverse derivative.
def custom 'a 'b 'c (f: a -> (c, b)) (back: (c, b) -> a) (x: a) : b = ???

-- | The number of another primitive type with the same bits.
def reinterpret 'a 'b (x: a) : b = ???

-- | The primitive value of another type that is closest in meaning.
def convert 'a 'b (x: a) : b = ???

-- | The machine's operations on every number type.
module number (P: {type t}) = {
  type t = P.t
  def (+) (x: t) (y: t) : t = ???
  def (-) (x: t) (y: t) : t = ???
  def (*) (x: t) (y: t) : t = ???
  def (/) (x: t) (y: t) : t = ???
  def (%) (x: t) (y: t) : t = ???
  def (**) (x: t) (y: t) : t = ???
  def (==) (x: t) (y: t) : bool = ???
  def (!=) (x: t) (y: t) : bool = ???
  def (<) (x: t) (y: t) : bool = ???
  def (<=) (x: t) (y: t) : bool = ???
  def (>) (x: t) (y: t) : bool = ???
  def (>=) (x: t) (y: t) : bool = ???
  def neg (x: t) : t = ???
  def abs (x: t) : t = ???
  def sgn (x: t) : t = ???
  def min (x: t) (y: t) : t = ???
  def max (x: t) (y: t) : t = ???
}

-- | The machine's operations on integers.
module integer (P: {type t}) = {
  type t = P.t
  def (//) (x: t) (y: t) : t = ???
  def (%%) (x: t) (y: t) : t = ???
  def (&) (x: t) (y: t) : t = ???
  def (|) (x: t) (y: t) : t = ???
  def (^) (x: t) (y: t) : t = ???
  def (<<) (x: t) (y: t) : t = ???
  def (>>) (x: t) (y: t) : t = ???
  def (>>>) (x: t) (y: t) : t = ???
  def not (x: t) : t = ???
  def mul_hi (x: t) (y: t) : t = ???
  def popc (x: t) : i32 = ???
  def clz (x: t) : i32 = ???
  def ctz (x: t) : i32 = ???
}

-- | The machine's operations on floating-point numbers.
module float (P: {type t}) = {
  type t = P.t
  def sqrt (x: t) : t = ???
  def cbrt (x: t) : t = ???
  def exp (x: t) : t = ???
  def log (x: t) : t = ???
  def log2 (x: t) : t = ???
  def log10 (x: t) : t = ???
  def log1p (x: t) : t = ???
  def sin (x: t) : t = ???
  def cos (x: t) : t = ???
  def tan (x: t) : t = ???
  def asin (x: t) : t = ???
  def acos (x: t) : t = ???
  def atan (x: t) : t = ???
  def sinh (x: t) : t = ???
  def cosh (x: t) : t = ???
  def tanh (x: t) : t = ???
  def asinh (x: t) : t = ???
  def acosh (x: t) : t = ???
  def atanh (x: t) : t = ???
  def gamma (x: t) : t = ???
  def lgamma (x: t) : t = ???
  def erf (x: t) : t = ???
  def erfc (x: t) : t = ???
  def ceil (x: t) : t = ???
  def floor (x: t) : t = ???
  def trunc (x: t) : t = ???
  def round (x: t) : t = ???
  def atan2 (x: t) (y: t) : t = ???
  def hypot (x: t) (y: t) : t = ???
  def nextafter (x: t) (y: t) : t = ???
  def copysign (x: t) (y: t) : t = ???
  def ldexp (x: t) (exponent: i32) : t = ???
  def fma (a: t) (b: t) (c: t) : t = ???
}
