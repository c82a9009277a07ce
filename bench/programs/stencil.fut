-- 100 steps of heat spreading on an n-by-n plate of f32, with clamped edges.
-- Tests bounds checks, edge handling and the reuse of buffers across a loop.

import "common"

def spread [n] (plate: [n][n]f32) : [n][n]f32 =
  tabulate_2d n n (\i j ->
    let around =
      plate[i64.max 0 (i - 1), j] + plate[i64.min (n - 1) (i + 1), j]
      + plate[i, i64.max 0 (j - 1)] + plate[i, i64.min (n - 1) (j + 1)]
    in 0.5 * plate[i, j] + 0.125 * around)

entry main (n: i64) : f64 =
  let start = tabulate_2d n n (\i j -> f32.f64 (noise 1 (i * n + j)))
  let final = loop plate = start for _step < 100 do spread plate
  in digest (map (\t -> f64.f32 t * f64.f32 t) (flatten final))
