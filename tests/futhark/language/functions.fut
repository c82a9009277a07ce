-- Closures, loops, modules and constants.

def twice '^a (f: a -> a) = f >-> f
def table = map (\i -> i * i) (iota 4)

module type stack = {
  type~ t 'a
  val empty 'a : a -> t a
  val push 'a : a -> t a -> t a
  val items 'a : t a -> ?[n].[n]a
}

module stack : stack = {
  type~ t 'a = ?[n].[n]a
  def empty 'a (x: a) : t a = replicate 0 x
  def push 'a (x: a) (s: t a) : t a = [x] ++ s
  def items 'a (s: t a) = s
}

module type vectors = {type t [n] val ones [n] : t [n] val size [n] : t [n] -> i64}

module vectors : vectors = {
  type t [n] = [n]f32
  def ones [n] : t [n] = replicate n 1
  def size = length
}

module repeated (M: {type t val step : t -> t}) = {def thrice = M.step >-> M.step >-> M.step}
module doubling = repeated {type t = i32 def step (x: i32) = 2 * x}
module general = repeated {type t = [2]i32 def step = reverse}

-- ==
-- entry: closures
-- input { 3 } output { 61i32 2i32 2i32 1i32 7i32 }
entry closures (x: i32) =
  let scaled k = {apply = \y -> k * y + x, factor = k}
  let r = scaled 2
  in (twice (twice r.apply) 1, r.factor, (x -) 1, (/ 2) x, x `i32.max` 7)

-- ==
-- entry: modules
-- input { 4 } output { 32i32 [0i32, 4i32] 5i64 }
entry modules (x: i32) = (doubling.thrice x, general.thrice [x, 0], vectors.size (vectors.ones : vectors.t [5]))

-- ==
-- entry: hidden_sizes
-- input { 3 } output { [[2i32], [1i32], [0i32]] }
entry hidden_sizes (n: i32) = stack.items (loop s = stack.empty [0] for i < n do stack.push [i] s)

-- ==
-- entry: constants
-- input { [3i64, 1i64] } output { [18i64, 10i64] }
entry constants (is: []i64) = map (\i -> table[i] + last table) is

-- ==
-- entry: loops
-- input { 27i8 } output { 95i8 29i8 111i32 }
entry loops (n: i8) =
  ( loop total = 0 for i < n do total + i
  , loop total = 0 for (a, b) in zip [1, 2] [n, 1] do total + a * b
  , (loop (x, steps) = (i32.i8 n, 0i32) while x != 1 do (if x % 2 == 0 then x / 2 else 3 * x + 1, steps + 1)).1
  )

-- ==
-- entry: text
-- input {} output { [104u8, 195u8, 169u8, 10u8] }
entry text = "hé\n"
