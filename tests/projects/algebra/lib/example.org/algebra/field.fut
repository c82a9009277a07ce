-- | Fields, and the complex numbers over any real type.

module type field = {
  type t
  val i64 : i64 -> t
  val + : t -> t -> t
  val - : t -> t -> t
  val * : t -> t -> t
  val / : t -> t -> t
}

module type complex = {
  type real
  include field
  val make : real -> real -> t
  val parts : t -> (real, real)
  -- | The point of the unit circle at an angle.
  val turn : real -> t
}

module make_complex (R: real) : complex with real = R.t = {
  type real = R.t
  type t = {re: real, im: real}

  def make re im : t = {re, im}
  def parts ({re, im}: t) = (re, im)
  def turn angle = make (R.cos angle) (R.sin angle)
  def i64 n = make (R.i64 n) (R.i64 0)

  def (a: t) + (b: t) = R.(make (a.re + b.re) (a.im + b.im))
  def (a: t) - (b: t) = R.(make (a.re - b.re) (a.im - b.im))
  def (a: t) * (b: t) = R.(make (a.re * b.re - a.im * b.im) (a.re * b.im + a.im * b.re))

  def (a: t) / (b: t) =
    let {re, im} = a * (b with im = R.neg b.im)
    let scale = R.(b.re * b.re + b.im * b.im)
    in make (re R./ scale) (im R./ scale)
}
