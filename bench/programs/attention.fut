-- Attention with four heads over n positions. Tests batched products around a softmax.

import "common"

def softmax [m] (xs: [m]f64) : [m]f64 =
  let top = f64.maximum xs
  let weights = map (\x -> f64.exp (x - top)) xs
  let total = f64.sum weights
  in map (/ total) weights

def attend [n] [d] (qs: [n][d]f64) (ks: [n][d]f64) (vs: [n][d]f64) : [n][d]f64 =
  map (\q -> map (dot (softmax (map (\k -> dot q k / 8) ks))) (transpose vs)) qs

entry main (n: i64) : f64 =
  let heads seed = unflatten (matrix seed 1 (4 * n) 64)
  in digest (flatten_3d (map3 attend (heads 1) (heads 2) (heads 3)))
