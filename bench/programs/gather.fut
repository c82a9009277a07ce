-- The energy of 4n springs among n nodes, at 20 rest lengths, and its gradient at each.
-- The nodes are indexed inside a map: reverse mode that gives each spring a dense
-- adjoint of its own takes quadratic time here.

import "common"

def springs (n: i64) : [4 * n](i64, i64) =
  let node seed i = (i64.u32 (scramble seed i) * n) >> 32
  in opaque (tabulate (4 * n) (\i -> (node 2 i, node 3 i)))

def objective [n] [m] (ends: [m](i64, i64)) (round: i64) (xs: [n]f64) : f64 =
  let rest = f64.i64 round / 20
  let energy (a, b) =
    let stretch = xs[a] - xs[b] - rest
    in stretch * stretch * (1 + 0.25 * stretch * stretch)
  in f64.sum (map energy ends)

entry main (n: i64) : f64 =
  let (ends, xs) = (springs n, vector 1 1 n)
  in loop total = 0 for round < 20 do total + objective ends round xs

entry grad (n: i64) : f64 =
  let (ends, xs) = (springs n, vector 1 1 n)
  in loop total = 0 for round < 20 do total + digest (vjp (objective ends round) xs 1)
