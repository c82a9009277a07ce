type point = {x: f64, y: f64}
type shape = #circle f64 | #empty | #triangle [3]point

module tally: { type t val start: t val add: t -> i32 -> t val total: t -> i32 } = {
  type t = (i32, i32)
  def start = (0i32, 0i32)
  def add ((count, sum): t) (x: i32) = (count + 1, sum + x)
  def total ((_, sum): t) = sum
}

#[noinline]
entry scale [n] [m] (k: f32) (grid: [n][m]f32) : *[n][m]f32 = map (map (* k)) grid

entry extremes (xs: *[]i32) = (i32.minimum xs, i32.maximum xs)

entry centre (ps: []point) : point =
  let mean f = f64.sum (map f ps) / f64.i64 (length ps)
  in {x = mean (.x), y = mean (.y)}

def grown (s: shape) : shape =
  match s
  case #circle r -> #circle (2 * r)
  case #empty -> #circle 1
  case #triangle ps -> #triangle (map (\(p: point) -> p with x = 2 * p.x) ps)

entry grow (s: shape) : shape = grown s

entry grow_all (all: []shape) : []shape = map grown all

entry counted (x: i32) : tally.t = tally.add tally.start x

entry total (t: tally.t) = tally.total t

entry at (xs: []i32) (i: i64) = xs[i]
