-- The set-up in editors/neovim, in real Neovim, which counts columns in UTF-8.
-- From the project's root: nvim --clean --headless -n -l tests/neovim.lua target/debug/skald

vim.env.XDG_CACHE_HOME = vim.fn.tempname()
vim.cmd.source("editors/neovim/skald.lua")
vim.lsp.config("skald", { cmd = { vim.fs.abspath(arg[1]), "lsp" } })

local function await(what, look)
  assert(vim.wait(60000, look, 20), "waited in vain for " .. what)
end

local function shows(text)
  local marks = vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace("skald"), 0, -1, { details = true })
  return vim.iter(marks):any(function(mark) return mark[4].virt_text[1][1]:find(text, 1, true) ~= nil end)
end

vim.cmd.edit("examples/softmax.🍎")
await("the server", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
local client = vim.lsp.get_clients({ bufnr = 0 })[1]
assert(client.offset_encoding == "utf-8")

-- The name is to the right of several glyphs.
vim.fn.search("'\\zsscores")
local at = vim.lsp.util.make_position_params(0, client.offset_encoding)
local hover = client:request_sync("textDocument/hover", at, 60000, 0).result.contents.value
assert(hover:find("scores: Vec", 1, true) and hover:find("rank 1", 1, true), hover)

vim.fn.search("total ⟜")
vim.fn.input = function() return "⟨1,2,3⟩" end
vim.cmd.SkaldEvaluate()
await("a value", function() return shows("1.50321") end)
vim.cmd.SkaldDifferentiate()
await("a gradient", function() return shows("-0.50321") end)

vim.api.nvim_set_current_line("  ; total ⟜ (+)/wieghts")
await("an error", function() return #vim.diagnostic.get(0) == 1 end)
assert(vim.diagnostic.get(0)[1].col == #"  ; total ⟜ (+)/")
assert(not shows("-0.50321"), "a result outlived its source")
vim.api.nvim_set_current_line("  ; total ⟜ (+)/weights")
await("the error to go", function() return #vim.diagnostic.get(0) == 0 end)

client:stop()
await("the server to end", function() return #vim.lsp.get_clients() == 0 end)
io.write("Neovim: 1 passed, 0 failed\n")
