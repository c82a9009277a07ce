-- | Every rule of the grammar, once or more.

-- | A record.
type point = {x: f32, y: f32,}
type~ bag 't = ?[k].[k]t
type^ step [n] '^a '~b = (count: i64) -> *[n]a -> (b, ())
type shape = #dot | #box point (bag i32)

module type monoid = {
  -- | The carrier.
  type t
  type^ op = t -> t -> t
  #[inline] val zero : t
  val (+) : op
  val * [n] : [n]t -> t
  module inner : {}
}

module type group = { include monoid with t = i32 with op = i32 -> i32 -> i32 }
module type lift = (m: monoid) -> (monoid) -> monoid

module twice (m: monoid) : { val double : m.t -> m.t } = {
  local open m

  module deep = {
    def one = 1
    def two = one + one
    #[inline]
    def three = 3
    def four = 4
  }

  def double x = x m.+ x
}

module again = \(m: monoid) : {} -> (twice m : {})

#[noinline]
def (a, b) +^ (c, d) = (a + c, b + d)

let scale [n] 't (xs: *[n]t) {x, y = _} : [n]t =
  let [m] (ys: [m]t) = xs[1:]
  let ys[0] = xs[n - 1]
  let pick i = ys[::-1][i]
  in if n == 0 then xs else if !(x < 0x1.8p1) then xs with [0] = pick 0 else ??? :> [n]t

let small = 'a' + 0b11u8

entry main (s: shape) =
  match s
  case #box {x = -1.5, y: f32} _ -> assert (y > 0) f32.(sqrt y `max` 1e3)
  case _ ->
    loop acc = 0 for i < 3 do
      loop acc for (p, #[a(b, 1)] _) in zip (0..2..<9) "text\n" do
        loop acc while acc < 9 do
          (.[0].x) <| map (+ 1) <| tabulate 2 \i : i64 -> #[unsafe] {x = i, p}
