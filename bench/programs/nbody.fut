-- Four steps of all-pairs gravity among n bodies. Tests records and a reduction over them.

import "common"

type vec = {x: f64, y: f64, z: f64}
type body = {place: vec, speed: vec, mass: f64}

def origin : vec = {x = 0, y = 0, z = 0}
def plus (a: vec) (b: vec) : vec = {x = a.x + b.x, y = a.y + b.y, z = a.z + b.z}
def times (s: f64) (a: vec) : vec = {x = s * a.x, y = s * a.y, z = s * a.z}
def square (a: vec) : f64 = a.x * a.x + a.y * a.y + a.z * a.z

-- Softened, so that a body exerts no pull on itself and close pairs stay tame.
def pull (on: body) (from: body) : vec =
  let gap = plus from.place (times (-1) on.place)
  let r2 = square gap + 0.01
  in times (from.mass / (r2 * f64.sqrt r2)) gap

def advance [n] (dt: f64) (bodies: [n]body) : [n]body =
  map (\(b: body) ->
         let speed = plus b.speed (times dt (reduce_comm plus origin (map (pull b) bodies)))
         in {place = plus b.place (times dt speed), speed, mass = b.mass})
      bodies

entry main (n: i64) : f64 =
  let start =
    tabulate n (\i ->
      { place = {x = noise 1 i, y = noise 2 i, z = noise 3 i}
      , speed = origin
      , mass = (0.5 + noise 4 i) / f64.i64 n
      })
  let final = loop bodies = start for _step < 4 do advance 0.01 bodies
  in digest (map (\(b: body) -> square b.speed) final)
