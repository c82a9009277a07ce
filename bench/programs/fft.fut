-- Stockham's Fourier transform of 2^n points. Tests sin, cos, concat and scatter.

import "common"

def stage [m] (span: i64) (xs: [m](f64, f64)) : [m](f64, f64) =
  let butterfly j =
    let angle = -f64.pi * f64.i64 (j % span) / f64.i64 span
    let ((a, b), (c, d)) = (xs[j], xs[j + m / 2])
    let (re, im) = (c * f64.cos angle - d * f64.sin angle, c * f64.sin angle + d * f64.cos angle)
    let place = j / span * span * 2 + j % span
    in (place, (a + re, b + im), place + span, (a - re, b - im))
  let (lows, sums, highs, differences) = unzip4 (tabulate (m / 2) butterfly)
  in scatter (replicate m (0, 0)) (lows ++ highs) (sums ++ differences)

entry main (n: i64) : f64 =
  let m = 1 << n
  let final = loop xs = zip (vector 1 1 m) (vector 2 1 m) for s < n do stage (1 << s) xs
  in digest (map (\(re, im) -> re + 0.5 * im) final)
