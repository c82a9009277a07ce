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
def terrain = tabulate_2d 1200 1500 (\i j -> if (i, j) == (777, 1234) then f32.nan else f32.i64 (i + j))
def spiked = tabulate 50_000 (\i -> if i == 31_415 then f64.inf else f64.i64 i)
def film = tabulate 3 (\k -> [[0xff000000 | 0xff << u32.i64 (8 * k)]])
def times = tabulate 8 (\i -> 1700000000.25 + f64.i64 i)
def fit = {t = [1, 2, 3f64], seen = [10, 1000, 100f64], x = [1, 3f64], y = [10, 1000f64]}
def dose (p: {ka: f64, ke: f64}) (w: [2]f64) = p.ke * f64.log p.ka + w[1] ** 2
def wide (v: [4200]f32) = map (* 2) v
-- >>> pumped 800 0.002
def pumped (rate: f64) (leak: f64) = rate * (1 - leak)
