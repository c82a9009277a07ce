def corner = 3f64
def grid: [2][2]f64 = [[0, 1], [2, corner]]
def long = tabulate 100_000_000 (\i -> (u8.i64 (i % 251), true))
def parts = {bias = 0.5f64, weights = tabulate 30_000 f64.i64}
def stack = tabulate_3d 4 2 2 (\k i j -> 100 * k + 10 * i + j)
def flag: [1][2][3]u8 = [[[255, 0, 0], [0, 0, 255]]]
def square (x: f64) = x * x
def markup = {-- <img src=x> [link](command:skald.restart)
              field = [1i32]}
def close = tabulate 100 (\i -> 1 + f64.i64 i * 1e-9)
def huge = [-f64.highest, -1.7e308, 0, 1.7e308]
def tiny = [0, 5e-324, 1e-323f64]
def equal = replicate 3 1e300f64
def adjacent = [1e18, f64.nextafter 1e18 2e18]
def infinite = [f64.inf, f64.nan]
