-- What the programs share: made-up inputs, and a digest of a result.

-- Scrambles a position into 32 bits; each seed gives another stream.
def scramble (seed: i64) (i: i64) : u32 =
  let h = u32.i64 (i + seed * 1000003) * 2654435761
  in (h ^ (h >> 15)) * 747796405

-- A number in [0, 1).
def noise (seed: i64) (i: i64) : f64 =
  f64.u32 (scramble seed i >> 8) / 16777216

-- Elements in [-scale, scale). `opaque` keeps the input from fusing into the work.
def vector (seed: i64) (scale: f64) (m: i64) : [m]f64 =
  opaque (tabulate m (\i -> scale * (2 * noise seed i - 1)))

def matrix (seed: i64) (scale: f64) (rows: i64) (cols: i64) : [rows][cols]f64 =
  unflatten (vector seed scale (rows * cols))

-- Depends on every element's size, sign and place, and nothing in it cancels.
def digest [m] (xs: [m]f64) : f64 =
  f64.sum (map2 (\i x -> f64.i64 (m + i) * (f64.abs x + 0.5 * x)) (iota m) xs) / f64.i64 m

def dot [m] (xs: [m]f64) (ys: [m]f64) : f64 = f64.sum (map2 (*) xs ys)

def logsumexp [m] (xs: [m]f64) : f64 =
  let top = f64.maximum xs
  in top + f64.log (f64.sum (map (\x -> f64.exp (x - top)) xs))

-- An index below `bound`.
def below (seed: i64) (bound: i64) (i: i64) : i64 =
  (i64.u32 (scramble seed i) * bound) >> 32
