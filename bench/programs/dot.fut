-- A map-map-reduce chain over two vectors of n elements, 400 times.
-- Tests fusion and the vectorising of a floating-point reduction.

import "common"

entry main (n: i64) : f64 =
  let xs = vector 1 1 n
  let ys = vector 2 1 n
  in loop total = 0 for round < 400 do
       let shift = 1 + f64.i64 round / 400
       in total + dot (map (+ shift) xs) (map (+ shift) ys)
