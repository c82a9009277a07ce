module type filter = {val weight: f32}
module apply (F: filter) = {def scale (x: f32) = x * F.weight}
module soft = {def weight = 0.5f32}
module softly = apply soft

def totals [rows] [columns] (image: [rows][columns]f32) : f32 =
  image |> transpose |> flatten |> reverse |> reduce (-) 0

def picture = totals (replicate 600 (replicate 800 1))
