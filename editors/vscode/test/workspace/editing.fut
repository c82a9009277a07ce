import "library"

type body = {mass: f64, speed: f64}

def momentum (b: body) = b.mass * 2

def total [n] (xs: [n]f64) =
  let doubled = map twice xs
  in f64.sum doubled

def reset (cells: *[4]i32) = cells with [0] = 0
