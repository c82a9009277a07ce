-- The price of n call options at 20 volatilities. Tests exp, log, sqrt and division.

import "common"

-- A logistic approximation of the normal distribution function.
def normal (x: f64) : f64 = 1 / (1 + f64.exp (-x * (1.6 + 0.07 * x * x)))

def call (rate: f64) (volatility: f64) (spot: f64) (strike: f64) (years: f64) : f64 =
  let spread = volatility * f64.sqrt years
  let d = (f64.log (spot / strike) + rate * years) / spread + 0.5 * spread
  in spot * normal d - strike * f64.exp (-rate * years) * normal (d - spread)

entry main (n: i64) : f64 =
  let spots = vector 1 20 n
  let strikes = vector 2 20 n
  let terms = vector 3 1 n
  in loop total = 0 for round < 20 do
       let t = f64.i64 round
       let price s k y = call (0.01 + 0.002 * t) (0.15 + 0.01 * t) (100 + s + t) (100 + k) (1.5 + y)
       in total + f64.sum (map3 price spots strikes terms)
