-- A wave on a square membrane. Its time step is too long, so it blows up: a program to debug.

def laplacian [n] (u: [n][n]f32) : [n][n]f32 =
  tabulate_2d n n (\i j ->
    if i == 0 || j == 0 || i == n - 1 || j == n - 1
    then 0
    else u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * u[i, j])

def step [n] (c: f32) (u: [n][n]f32, v: [n][n]f32) =
  let pull = laplacian u
  let v' = map2 (map2 (\speed force -> speed + c * c * force)) v pull
  let u' = map2 (map2 (+)) u v'
  in (u', v')

def bump (n: i64) =
  tabulate_2d n n (\i j -> f32.exp (-f32.i64 ((i - n / 2) ** 2 + (j - n / 2) ** 2) / 2))

def energy [n] (u: [n][n]f32) = f32.sum (map (** 2) (flatten u))

-- >>> energy (simulate 24 0.75 200)
def simulate (n: i64) (c: f32) (steps: i64) =
  let (u, _) =
    loop (u, v) = (bump n, replicate n (replicate n 0)) for t < steps do
      let (u', v') = step c (u, v)
      let e = energy u'
      in (u', v')
  in u
