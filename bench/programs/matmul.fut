-- The product of two n-by-n matrices, written as maps around a dot product.

import "common"

def matmul [p] [q] [r] (a: [p][q]f64) (b: [q][r]f64) : [p][r]f64 =
  map (\row -> map (dot row) (transpose b)) a

entry main (n: i64) : f64 =
  digest (flatten (opaque (matmul (matrix 1 1 n n) (matrix 2 1 n n))))
