-- >>> spread [1, 2, 6]
def spread [n] (xs: [n]f64) =
  let mean = f64.sum xs / f64.i64 n
  let squares = map (\x -> (x - mean) ** 2) xs
  in f64.sum squares

def area (width: i32) (height: i32) = width * height + 1

def beyond = let xs = [1i32, 2, 3] in 7 + xs[length xs]

def endless = loop x = 1i64 while x != 0 do x * 3

def twice (f: i32 -> i32) = f (f 5)

def settle (start: i64) = loop x = start while x != 0 do x * 3
