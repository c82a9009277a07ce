-- Fifty generations of Life on an n-by-n torus. Tests bytes and indices that wrap.

import "common"

def step [n] (board: [n][n]i8) : [n][n]i8 =
  tabulate_2d n n (\i j ->
    let at di dj = board[(i + di) % n, (j + dj) % n]
    let around = at (-1) (-1) + at (-1) 0 + at (-1) 1 + at 0 (-1) + at 0 1 + at 1 (-1) + at 1 0 + at 1 1
    in i8.bool (around == 3 || (around == 2 && board[i, j] == 1)))

entry main (n: i64) : i64 =
  let start = tabulate_2d n n (\i j -> i8.bool (noise 1 (i * n + j) < 0.3))
  in i64.sum (map i64.i8 (flatten (loop board = start for _generation < 50 do step board)))
