-- >>> chain 2 5
def chain (a: f64) (b: f64) =
  let product = a * b
  let squared = product * product
  in 3 * squared

-- >>> pair [2, 3]
def pair (v: [2]f64) = [v[0] * v[1], v[0] + 7 * v[1]]

-- >>> norm [0, 0]
def norm (v: [2]f64) =
  let squares = v[0] * v[0] + v[1] * v[1]
  let size = f64.sqrt squares
  in size + 1

def energy [n] (xs: [n]f64) =
  f64.sum (map (\x -> f64.exp x) xs)
