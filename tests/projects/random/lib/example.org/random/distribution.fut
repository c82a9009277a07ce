-- | Distributions over any engine.

import "engine"

module type distribution = {
  module engine: engine
  module number: numeric
  type parameters
  val draw : parameters -> engine.state -> (engine.state, number.t)
}

module uniform (R: real) (E: engine)
  : distribution with engine.state = E.state with number.t = R.t with parameters = (R.t, R.t) = {
  module engine = E
  module number = R
  type parameters = (R.t, R.t)

  local def real = E.word.to_i64 >-> R.i64

  def draw ((low, high): parameters) state =
    let (state, bits) = E.next state
    in (state, R.(low + (high - low) * real bits / real E.highest))
}

module sampling (D: distribution) = {
  def sample (n: i64) parameters (state: D.engine.state) : [n]D.number.t =
    D.engine.split n state |> map (D.draw parameters >-> (.1))
}
