-- Walkers on the interval [0, 1), each with a pace :(
import "library"

type gait = #running_fast | #resting
type pace = #rest | #run
type walker = {
  position: f64,
  pace: pace
}

def step_size = 0.125f64
def step
  (w: walker) : f64 =
  match w.pace
  case #rest -> 0
  case #run -> step_size

module ring = {
  def wrap (x: f64) = x - f64.floor x
  def half (x: f64) = x /
    2
}

-- >>> length (advance [{position = 0.5, pace = #run}])
def advance [n] (ws: [n]walker) : [n]walker =
  map (\w ->
    let moved = w.position + step w
    in w with position = ring.wrap moved) ws

def marks = ['(', '"', '[']
def title = "walkers (in a ring"

def spread (ws: []walker) =
  let xs = map (.position) ws
  let xs' = map (\x ->
    f64.abs (x -
      0.5)) xs
  in if null xs then
    0
  else
    xs'[0] + f64.sum xs
