-- Ten rounds of k-means on n points in 8 dimensions. Tests an argmin and a histogram of rows.

import "common"

def distance [d] (a: [d]f64) (b: [d]f64) : f64 = f64.sum (map2 (\x y -> (x - y) ** 2) a b)

def nearest [k] [d] (centres: [k][d]f64) (point: [d]f64) : i64 =
  let closer (a, i) (b, j) = if a < b || (a == b && i < j) then (a, i) else (b, j)
  in (reduce_comm closer (f64.inf, k) (zip (map (distance point) centres) (iota k))).1

def improve [n] [k] [d] (points: [n][d]f64) (centres: [k][d]f64) : [k][d]f64 =
  let owners = map (nearest centres) points
  let sums = hist (map2 (+)) (replicate d 0) k owners points
  let counts = hist (+) 0 k owners (replicate n 1i64)
  in map2 (\sum count -> map (/ f64.i64 (i64.max 1 count)) sum) sums counts

entry main (n: i64) : f64 =
  let points = matrix 1 1 n 8
  in digest (flatten (loop centres = matrix 2 1 20 8 for _round < 10 do improve points centres))
