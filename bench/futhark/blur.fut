-- The mean of every block of 3 × 3, with its nine reads written out.
def main [m] [n] (a: [m][n]f64) =
  tabulate_2d (m - 2) (n - 2) (\i j ->
    let row k = a[k, j] + a[k, j + 1] + a[k, j + 2]
    in (row i + row (i + 1) + row (i + 2)) / 9)
