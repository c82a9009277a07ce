-- Eight 5-by-5 filters over an n-by-n image. Tests slices as windows.

import "common"

def convolve [m] (n: i64) (image: [m][m]f64) (weights: [5][5]f64) : [n][n]f64 =
  tabulate_2d n n (\i j ->
    let window = image[i:i + 5, j:j + 5] :> [5][5]f64
    in f64.max 0 (f64.sum (map2 dot window weights)))

entry main (n: i64) : f64 =
  let image = matrix 1 1 (n + 4) (n + 4)
  let filters = unflatten (matrix 2 1 (8 * 5) 5)
  in digest (flatten_3d (map (convolve n image) filters))
