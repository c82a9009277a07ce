-- | Logistic regression by gradient descent: do hours of study and sleep predict a pass?

def hours: [6][2]f64 = [[1, 5], [2, 8], [3, 4], [4, 7], [5, 5], [6, 8]]
def passed: [6]f64 = [0, 0, 0, 1, 1, 1]

def dot [n] (a: [n]f64) (b: [n]f64) = f64.sum (map2 (*) a b)
def sigmoid (z: f64) = 1 / (1 + f64.exp (-z))

-- | Adds a column of ones, whose weight is the intercept.
def with_bias [n] [m] (rows: [n][m]f64) =
  map (\row -> row ++ [1]) rows

def features = with_bias hours :> [6][3]f64
def predict w = map (dot w >-> sigmoid) features

-- | Mean cross-entropy.
def loss (w: [3]f64) =
  let surprise p y = -f64.log (if y == 1f64 then p else 1 - p)
  in f64.sum (map2 surprise (predict w) passed) / 6

def train (steps: i64) (rate: f64) start =
  loop w = start for _i < steps do
    map2 (\x dx -> x - rate * dx) w (vjp loss w 1)

def untrained = replicate 3 0f64
def trained = train 5000 0.1 untrained
def final_loss = loss trained
def verdicts = map (> 0.5) (predict trained)
