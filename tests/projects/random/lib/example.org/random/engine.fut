-- | Generators of random bits, and adapters between them.

module type engine = {
  type state
  module word: integral
  val seed : i32 -> state
  val split : (n: i64) -> state -> [n]state
  val next : state -> (state, word.t)
  val highest : word.t
}

module congruential (W: integral) (P: {val factor : W.t val modulus : W.t})
  : engine with word.t = W.t = {
  type state = W.t
  module word = W

  def next (state: state) = let x = W.(P.factor * state % P.modulus) in (x, x)
  def seed n = W.(i32 n % P.modulus)
  def split n (state: state) = tabulate n (\i -> (next W.(state + i64 i * i32 7919)).0)
  def highest = W.(P.modulus - i32 1)
}

-- | Keeps one number in every `period`.
module skipping (K: {val period : i32}) (E: engine) : engine with word.t = E.word.t = {
  open E

  def next (state: state) = E.next (iterate (K.period - 1) (E.next >-> (.0)) state)
}

module lehmer = congruential u64 {
  def factor = 48271u64
  def modulus = 2147483647u64
}
