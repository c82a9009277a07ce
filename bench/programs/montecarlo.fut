-- An Asian option over n paths of 64 steps. Tests a generator, log, cos and exp in an inner loop.

import "common"

def next (state: u32) : u32 =
  let state = state ^ (state << 13)
  let state = state ^ (state >> 17)
  in state ^ (state << 5)

def uniform (state: u32) : f64 = (f64.u32 (state >> 8) + 0.5) / 16777216

def payoff (path: i64) : f64 =
  let (_, _, sum) =
    loop (state, price, sum) = (scramble 1 path | 1, 100, 0) for _step < 64 do
      let first = next state
      let second = next first
      let shock = f64.sqrt (-2 * f64.log (uniform first)) * f64.cos (2 * f64.pi * uniform second)
      let price = price * f64.exp (0.0002 + 0.02 * shock)
      in (second, price, sum + price)
  in f64.max 0 (sum / 64 - 100)

entry main (n: i64) : f64 = f64.sum (tabulate n payoff) / f64.i64 n
