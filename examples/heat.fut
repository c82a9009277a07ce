-- | Heat spreading along a rod whose ends are held cold, and how the outcome depends on the rod.

def step [n] (conductivity: f64) (rod: [n]f64) : [n]f64 =
  tabulate n (\i ->
    if i == 0 || i == n - 1
    then 0
    else rod[i] + conductivity * (rod[i - 1] - 2 * rod[i] + rod[i + 1]))

def spike (n: i64) = tabulate n (\i -> if i == n / 2 then 100f64 else 0)

-- | The hottest point after 50 steps. Differentiate it at 0.25.
def peak (conductivity: f64) =
  f64.maximum (loop rod = spike 21 for _i < 50 do step conductivity rod)

def after_one_step = step 0.25 (spike 5)
def cooled = peak 0.25
def sensitivity = jvp peak 0.25 1
