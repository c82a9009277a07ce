-- Gaussian elimination of an n-by-n matrix. Tests a branch on the indices of a nested map.

import "common"

def eliminate [n] (k: i64) (a: [n][n]f64) : [n][n]f64 =
  tabulate_2d n n (\i j ->
    if i <= k || j < k
    then a[i, j]
    else if j == k then a[i, k] / a[k, k] else a[i, j] - a[i, k] / a[k, k] * a[k, j])

entry main (n: i64) : f64 =
  let start = tabulate_2d n n (\i j -> noise 1 (i * n + j) + (if i == j then f64.i64 n else 0))
  in digest (flatten (loop a = start for k < n do eliminate k a))
