-- The mean of every seven neighbours.
def main [n] (xs: [n]f64) = tabulate (n - 6) (\i -> f64.sum xs[i:i + 7] / 7)
