-- | Automatic differentiation. Forward mode (`jvp`) pushes a change of the
-- input through a function; reverse mode (`vjp`) pulls a weight on the result
-- back to the input. Either costs a constant multiple of the function.

local module intrinsics = import "intrinsics"
local open import "soacs"

-- | `f x`, and the derivative of `f` at `x` in the direction `x'`.
def jvp2 'a 'b (f: a -> b) (x: a) (x': a) : (b, b) = intrinsics.jvp2 f x x'

-- | `f x`, and the gradient at `x` of the results of `f` weighted by `y'`.
def vjp2 'a 'b (f: a -> b) (x: a) (y': b) : (b, a) = intrinsics.vjp2 f x y'

-- | The Jacobian of `f` at `x` times the direction `x'`: `jvp f64.sin 0 1` is `1`.
def jvp 'a 'b (f: a -> b) (x: a) (x': a) : b = (jvp2 f x x').1

-- | The weights `y'` times the Jacobian of `f` at `x`. When `f` gives one
-- number, `vjp f x 1` is its gradient.
def vjp 'a 'b (f: a -> b) (x: a) (y': b) : a = (vjp2 f x y').1

-- | `jvp f x` in each of several directions.
def jmp 'a 'b [n] (f: a -> b) (x: a) (xs': [n]a) : [n]b = map (jvp f x) xs'

-- | `vjp f x` for each of several weightings.
def mjp 'a 'b [n] (f: a -> b) (x: a) (ys': [n]b) : [n]a = map (vjp f x) ys'

-- | `f x`, and `jmp f x xs'`.
def jmp2 'a 'b [n] (f: a -> b) (x: a) (xs': [n]a) : (b, [n]b) = (f x, jmp f x xs')

-- | `f x`, and `mjp f x ys'`.
def mjp2 'a 'b [n] (f: a -> b) (x: a) (ys': [n]b) : (b, [n]a) = (f x, mjp f x ys')

-- | The second part of `f x`, with a reverse derivative of your own. The first
-- part is saved, and the adjoint of `x` is `f_adj (saved, dy)`.
def with_vjp_tape 'a 'b 'c (f: a -> (c, b)) (f_adj: (c, b) -> a) (x: a) : b =
  intrinsics.custom f f_adj x

-- | `f x`, with a reverse derivative of your own: the adjoint of `x` is
-- `f_adj (f x) dy`, and variables that `f` captures get none. Forward mode
-- differentiates `f` as usual.
def with_vjp 'a 'b (f: a -> b) (f_adj: b -> b -> a) (x: a) : b =
  with_vjp_tape (\x -> let y = f x in (y, y)) (\(y, dy) -> f_adj y dy) x
