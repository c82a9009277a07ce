-- | Orderings, and ways to build one from another.

module type order = {
  type t
  val (<=) : t -> t -> bool
}

module descending (O: order) : order with t = O.t = {
  type t = O.t
  def (a: t) <= (b: t) = b O.<= a
}

module lexicographic (A: order) (B: order) : order with t = (A.t, B.t) = {
  type t = (A.t, B.t)
  def (<=) ((a, x): t) ((b, y): t) = A.(a <= b) && (!A.(b <= a) || B.(x <= y))
}
