-- Sums n weights into 1,024 bins, under 64 different binnings. Tests `hist`.

import "common"

entry main (n: i64) : i64 =
  let keys = opaque (tabulate n (scramble 1))
  let weights = opaque (tabulate n (\i -> i64.u32 (scramble 2 i >> 24)))
  in loop total = 0 for round < 64 do
       let odd = u32.i64 (2 * round + 1)
       let bins = hist (+) 0 1024 (map (\k -> i64.u32 ((k * odd) >> 22)) keys) weights
       in total * 31 + i64.sum (map2 (\i b -> (i + 1) * b) (iota 1024) bins)
