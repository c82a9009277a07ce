-- The product of two matrices.
def main [m] [k] [n] (a: [m][k]f64) (b: [k][n]f64) =
  map (\row -> map (\column -> f64.sum (map2 (*) row column)) (transpose b)) a
