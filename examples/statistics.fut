-- | Summary statistics for any floating-point type, as a parametric module.
-- Try `echo '[2, 4, 4, 4, 5, 5, 7, 9]' | skald run statistics.fut`, or `skald test statistics.fut`.

-- ==
-- input { [2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0] } output { 5.0 2.0 }

module statistics (R: real) = {
  def mean [n] (xs: [n]R.t) = R.(sum xs / i64 n)

  def deviation [n] (xs: [n]R.t) =
    let centre = mean xs
    in R.sqrt (mean (map (\x -> R.((x - centre) * (x - centre))) xs))
}

module stats = statistics f64

def summary (xs: []f64) = {mean = stats.mean xs, deviation = stats.deviation xs}
def sample = summary [2, 4, 4, 4, 5, 5, 7, 9]

entry main (xs: []f64) = (stats.mean xs, stats.deviation xs)
