-- Fits `start * exp (-rate * time)` to the measurements in decay.csv.

type model = {start: f64, rate: f64}

def predict (m: model) (time: f64) = m.start * f64.exp (-m.rate * time)

-- | The mean of the squared errors.
-- >>> loss {start = 10, rate = 0.2} @decay.csv.time_h @decay.csv.conc_mg_l
def loss [n] (m: model) (times: [n]f64) (measured: [n]f64) =
  f64.sum (map2 (\t y -> (predict m t - y) ** 2) times measured) / f64.i64 n

-- >>> fit @decay.csv.time_h @decay.csv.conc_mg_l
def fit [n] (times: [n]f64) (measured: [n]f64) : model =
  loop m = {start = measured[0], rate = 0.1} for _step < 20000 do
    let slope = vjp (\m -> loss m times measured) m 1
    in {start = m.start - 0.002 * slope.start, rate = m.rate - 0.002 * slope.rate}
