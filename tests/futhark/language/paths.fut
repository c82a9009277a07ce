-- Updates and sections along paths of fields and indices.

type cell = {mass: i32, links: [2]i32}

def world (x: i32) : {cells: [2]cell, age: i32} = {cells = [{mass = x, links = [1, 2]}, {mass = 5, links = [3, 4]}], age = 0}

-- ==
-- entry: nested
-- input { 1i64 } output { [9, 0] [[1, 2], [3, 7]] 1 }
-- input { 2i64 } error: index \[2\] is out of bounds
entry nested (i: i64) =
  let w = copy (world 9)
  let w.cells[i].mass = 0
  let w.cells[i].links[i] = 7
  let w.age = 1
  in (map (.mass) w.cells, map (.links) w.cells, w.age)

-- ==
-- entry: sections
-- input { 9 } output { 4 [9] }
entry sections (x: i32) = ((.cells[1].links[1]) (world x), map (.mass) ((.cells[0:1]) (world x)))
