-- skald in Neovim 0.11 or later. Copy this file to ~/.config/nvim/plugin/.
-- It adds :SkaldEvaluate, :SkaldDifferentiate and :SkaldTrace, for the cursor or the visual selection.

vim.filetype.add({ extension = { fut = "futhark", ["🍎"] = "apple", ["🍏"] = "apple", apple = "apple", heh = "heh" } })

local comments = { futhark = "-- %s", apple = "-- %s", heh = "; %s" }
local results = vim.api.nvim_create_namespace("skald")

vim.api.nvim_set_hl(0, "@lsp.mod.size", { link = "Number", default = true })
vim.api.nvim_set_hl(0, "@lsp.mod.consumed", { underline = true, default = true })

--- Gives nothing if the user cancels a prompt. The server makes up an input that is left empty.
local function ask(inputs)
  local bindings = vim.empty_dict()
  for _, input in ipairs(inputs) do
    local answer = vim.fn.input({ prompt = ("%s: %s = "):format(input.name, input.type), cancelreturn = vim.NIL })
    if answer == vim.NIL then return nil end
    if answer ~= "" then
      bindings[input.name] = vim.startswith(answer, "@") and { file = answer:sub(2) } or answer
    end
  end
  return bindings
end

local function show(buffer, argument, answer)
  local lines = {}
  local function add(range, text, colour)
    local line = range["end"].line
    lines[line] = vim.list_extend(lines[line] or {}, { { text .. "  ", colour } })
  end
  for _, note in ipairs(answer.notes or {}) do
    if note.location.uri == argument.uri then add(note.location.range, note.inline, "DiagnosticHint") end
  end
  local range = answer.range or argument.range
  add(range, answer.summary, answer.status == "ok" and "DiagnosticOk" or "DiagnosticError")
  if answer.origin then add(range, answer.origin, "Comment") end
  for line, chunks in pairs(lines) do
    vim.api.nvim_buf_clear_namespace(buffer, results, line, line + 1)
    vim.api.nvim_buf_set_extmark(buffer, results, line, 0, { virt_text = chunks })
  end
end

local function run(client, buffer, command, argument)
  local tick = vim.b[buffer].changedtick
  client:request("workspace/executeCommand", { command = command, arguments = { argument } }, function(failure, answer)
    if failure then return vim.notify(failure.message, vim.log.levels.ERROR) end
    if answer.missing and argument.ask then
      argument.ask, argument.bindings = false, ask(answer.missing)
      return argument.bindings and run(client, buffer, command, argument)
    end
    -- After an edit, the result's line may be another's.
    if not vim.api.nvim_buf_is_loaded(buffer) or vim.b[buffer].changedtick ~= tick then
      return vim.notify(answer.summary)
    end
    show(buffer, argument, answer)
  end, buffer)
end

local commands = {}
for _, name in ipairs({ "Evaluate", "Differentiate", "Trace" }) do
  local command = "skald." .. name:lower()
  commands[command] = function(offer, context)
    local argument = vim.tbl_extend("force", offer.arguments[1], { show = false, ask = true })
    run(vim.lsp.get_client_by_id(context.client_id), context.bufnr, command, argument)
  end
  vim.api.nvim_create_user_command("Skald" .. name, function(call)
    local client = vim.lsp.get_clients({ name = "skald", bufnr = 0 })[1]
    if not client then return vim.notify("skald doesn't serve this buffer", vim.log.levels.ERROR) end
    local at = call.range > 0 and vim.lsp.util.make_given_range_params(nil, nil, 0, client.offset_encoding)
      or vim.lsp.util.make_range_params(0, client.offset_encoding)
    local argument = { uri = at.textDocument.uri, range = at.range, ask = not call.bang }
    run(client, vim.api.nvim_get_current_buf(), command, argument)
  end, { range = true, bang = true, desc = name .. " the selection; with !, without asking for inputs" })
end

vim.lsp.config("skald", {
  cmd = { "skald", "lsp" },
  filetypes = vim.tbl_keys(comments),
  root_markers = { "futhark.pkg", ".git" },
  commands = commands,
  on_attach = function(_, buffer)
    vim.bo[buffer].commentstring = comments[vim.bo[buffer].filetype]
    vim.api.nvim_buf_attach(buffer, false, {
      on_lines = function() vim.api.nvim_buf_clear_namespace(buffer, results, 0, -1) end,
    })
  end,
})
vim.lsp.enable("skald")

-- With nvim-dap, :DapContinue debugs the definition at the cursor, or an expression that it asks for.
vim.api.nvim_create_autocmd("FileType", {
  pattern = { "futhark", "apple" },
  callback = function(event)
    local has_dap, dap = pcall(require, "dap")
    if not has_dap then return end
    local launch = { type = "skald", request = "launch", program = "${file}" }
    dap.adapters.skald = { type = "executable", command = "skald", args = { "dap" } }
    dap.configurations[event.match] = dap.configurations[event.match] or {
      vim.tbl_extend("error", launch, { name = "The definition at the cursor", line = function() return vim.fn.line(".") end }),
      vim.tbl_extend("error", launch, { name = "An expression", expression = function() return vim.fn.input("Run: ") end }),
    }
  end,
})
