-- A tour of skald
--
-- Put the cursor in a definition, or select
-- any part of one, and press Shift+Enter.

-- >>> standardise [2, 4, 4, 4, 5, 5, 7, 9]
def standardise [n] (xs: [n]f64) =
  let mean = f64.sum xs / f64.i64 n
  let centred = map (\x -> x - mean) xs
  let squares = map (** 2) centred
  let spread = f64.sqrt (f64.sum squares / f64.i64 n)
  in map (/ spread) centred

-- | Try skald: Plot Function.
def wave (r: f64) = f64.cos (3 * r) / (1 + r * r / 4)

-- | Try skald: Find the NaN.
-- >>> norm [0, 0]
def norm (v: [2]f64) =
  f64.sqrt (v[0] * v[0] + v[1] * v[1])

-- | Try skald: Inspect.
def picture =
  let at i = f64.i64 (i - 100) / 16
  let ripple x y = wave (norm [x, y])
  in tabulate_2d 200 200 (\i j ->
       ripple (at j - 2) (at i)
       + ripple (at j + 2) (at i))
