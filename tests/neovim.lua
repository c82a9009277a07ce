-- The set-up in editors/neovim, in real Neovim, which counts columns in UTF-8.
-- From the project's root: nvim --clean --headless -n -l tests/neovim.lua target/debug/skald

vim.env.XDG_CACHE_HOME = vim.fn.tempname()
vim.cmd.source("editors/neovim/skald.lua")
vim.lsp.config("skald", { cmd = { vim.fs.abspath(arg[1]), "lsp" } })

local folder = vim.fn.tempname()
vim.fn.mkdir(folder)

local function await(what, look)
  assert(vim.wait(60000, look, 20), "waited in vain for " .. what)
end

local function shows(text)
  local marks = vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace("skald"), 0, -1, { details = true })
  local chunks = vim.iter(marks):map(function(mark) return mark[4].virt_text end):flatten()
  return chunks:any(function(chunk) return chunk[1]:find(text, 1, true) ~= nil end)
end

local function write(name, lines)
  vim.fn.writefile(lines, vim.fs.joinpath(folder, name))
  return vim.fs.joinpath(folder, name)
end

local function open(path)
  vim.cmd.edit(vim.fn.fnameescape(path))
  await("the server", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
  return vim.lsp.get_clients({ bufnr = 0 })[1]
end

local function act(title)
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title == title end })
end

local tests = {}

function tests.apple_is_described_evaluated_and_checked()
  local client = open("examples/softmax.🍎")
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
end

function tests.futhark_runs_by_code_actions()
  open(write("cube.fut", { "def cube (x: f64) =", "  let square = x * x", "  in x * square" }))
  vim.fn.search("cube")
  vim.fn.input = function() return "4" end
  act("Evaluate")
  await("a value", function() return shows("64") end)
  act("Differentiate")
  await("a gradient", function() return shows("48") end)
  vim.cmd.SkaldTrace()
  await("a trace", function() return shows("square = 16") end)
  vim.fn.input = function() return "" end
  vim.cmd.SkaldEvaluate()
  await("a made-up input", function() return shows("generated") end)
end

function tests.futhark_is_renamed_across_files_formatted_and_hinted()
  local library = write("library.fut", { "def scale (x: f64) = 2 * x" })
  local client = open(write("main.fut", { 'import "library"', "def y=let z = scale 1 in z" }))
  vim.fn.search("scale")
  vim.lsp.buf.rename("twice")
  await("the rename", function() return vim.fn.getbufoneline(library, 1) == "def twice (x: f64) = 2 * x" end)
  vim.lsp.buf.format({ timeout_ms = 60000 })
  assert(vim.fn.search("^def y = let z = twice 1 in z$", "nw") > 0, vim.fn.join(vim.fn.getline(1, "$"), "\n"))

  local function hints() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) end
  vim.lsp.inlay_hint.enable(true, { bufnr = 0 })
  await("hints", function() return hints() > 0 end)
  client:notify("workspace/didChangeConfiguration", { settings = { skald = { inlayHints = { bindings = false } } } })
  await("the hints to go", function() return hints() == 0 end)
end

function tests.heh_is_evaluated_and_checked()
  open(write("answer.heh", { "letrec side = 6 * 7 in", "(λx. x) side" }))
  assert(vim.bo.commentstring == "; %s")
  vim.fn.search("side")
  act("Evaluate")
  await("a value", function() return shows("42") end)
  vim.fn.setline(2, "(λx. x) sied")
  await("an error", function() return #vim.diagnostic.get(0) == 1 end)
  assert(vim.diagnostic.get(0)[1].col == #"(λx. x) ")
end

local failed = 0
for name, test in vim.spairs(tests) do
  local passed, failure = pcall(test)
  if not passed then
    failed = failed + 1
    io.write(("\n%s: %s\n"):format(name, failure))
  end
end

for _, client in ipairs(vim.lsp.get_clients()) do client:stop() end
await("the servers to end", function() return #vim.lsp.get_clients() == 0 end)
io.write(("\nNeovim: %d passed, %d failed\n"):format(vim.tbl_count(tests) - failed, failed))
os.exit(failed == 0 and 0 or 1)
