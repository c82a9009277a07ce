-- The cross-entropy of a 64-64-10 perceptron with a tanh layer on n samples,
-- and its gradient for every weight and bias.

import "common"

type network [i] [h] [o] = {w1: [h][i]f64, b1: [h]f64, w2: [o][h]f64, b2: [o]f64}

def layer [rows] [cols] (w: [rows][cols]f64) (b: [rows]f64) (x: [cols]f64) : [rows]f64 =
  map2 (\row bias -> dot row x + bias) w b

def objective [n] [i] [h] [o] (samples: [n][i]f64) (net: network [i] [h] [o]) : f64 =
  let loss index sample =
    let scores = layer net.w2 net.b2 (map f64.tanh (layer net.w1 net.b1 sample))
    in logsumexp scores - scores[index % o]
  in f64.sum (map2 loss (iota n) samples) / f64.i64 n

def start (i: i64) (h: i64) (o: i64) : network [i] [h] [o] =
  {w1 = matrix 2 0.2 h i, b1 = vector 3 0.2 h, w2 = matrix 4 0.3 o h, b2 = vector 5 0.3 o}

entry main (n: i64) : f64 = objective (matrix 1 1 n 64) (start 64 64 10)

entry grad (n: i64) : f64 =
  let g = vjp (objective (matrix 1 1 n 64)) (start 64 64 10) 1
  in digest (flatten g.w1) + digest g.b1 + digest (flatten g.w2) + digest g.b2
