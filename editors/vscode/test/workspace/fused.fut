-- `light` and `heavy` fuse into one loop, where the second does four times the work of the first.
def twice f = f >-> f
def light (x: f64) = twice (twice (twice (twice (\y -> f64.sqrt y)))) x
def heavy (x: f64) = twice (twice (twice (twice (twice (twice (\y -> f64.sqrt y)))))) x

def main (xs: []f64) = xs |> map f64.abs |> map light |> map heavy |> f64.sum
