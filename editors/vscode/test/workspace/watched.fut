def factor = 3i32

-- >>> factor * 14

def scaled = factor * 100
