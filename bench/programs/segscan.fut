-- Segmented sums and the greatest sum of a run, 20 times. Tests operators that do not commute.

import "common"

def segmented [m] (starts: [m]bool) (xs: [m]i32) : [m]i32 =
  let join (f, x) (g, y) = (f || g, if g then y else x + y)
  in map (.1) (scan join (false, 0) (zip starts xs))

def best_run [m] (xs: [m]i32) : i32 =
  let join (b, l, r, t) (b', l', r', t') =
    (i32.max (i32.max b b') (r + l'), i32.max l (t + l'), i32.max r' (r + t'), t + t')
  in (reduce join (0, 0, 0, 0) (map (\x -> let p = i32.max 0 x in (p, p, p, x)) xs)).0

entry main (n: i64) : i64 =
  let starts = opaque (tabulate n (\i -> below 1 50 i == 0))
  let xs = opaque (tabulate n (\i -> i32.i64 (below 2 200 i) - 110))
  in loop total = 0 for round < 20 do total + i64.i32 (best_run (segmented starts (map (+ round) xs)))
