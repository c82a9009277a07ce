def twice (x: f64) = x + x
