-- skald in Neovim 0.11 or later. Copy this file to ~/.config/nvim/plugin/.
-- It adds :SkaldEvaluate and :SkaldDifferentiate, for the cursor or the visual selection.

vim.filetype.add({ extension = { fut = "futhark", ["🍎"] = "apple", ["🍏"] = "apple", apple = "apple" } })

local results = vim.api.nvim_create_namespace("skald")

--- Gives nothing if the user leaves a prompt empty.
local function ask(inputs)
  local bindings = {}
  for _, input in ipairs(inputs) do
    local answer = vim.fn.input(("%s: %s = "):format(input.name, input.type))
    if answer == "" then return nil end
    bindings[input.name] = vim.startswith(answer, "@") and { file = answer:sub(2) } or answer
  end
  return bindings
end

local function run(client, buffer, command, argument)
  client:request("workspace/executeCommand", { command = command, arguments = { argument } }, function(failure, answer)
    if failure then return vim.notify(failure.message, vim.log.levels.ERROR) end
    if answer.missing then
      argument.bindings = ask(answer.missing)
      return argument.bindings and run(client, buffer, command, argument)
    end
    local line = (answer.range or argument.range)["end"].line
    local colour = answer.status == "ok" and "DiagnosticOk" or "DiagnosticError"
    vim.api.nvim_buf_clear_namespace(buffer, results, line, line + 1)
    vim.api.nvim_buf_set_extmark(buffer, results, line, 0, { virt_text = { { answer.summary, colour } } })
  end, buffer)
end

local commands = {}
for name, command in pairs({ SkaldEvaluate = "skald.evaluate", SkaldDifferentiate = "skald.differentiate" }) do
  commands[command] = function(lens, context)
    local argument = vim.tbl_extend("force", lens.arguments[1], { show = false })
    run(vim.lsp.get_client_by_id(context.client_id), context.bufnr, command, argument)
  end
  vim.api.nvim_create_user_command(name, function(call)
    local client = assert(vim.lsp.get_clients({ name = "skald", bufnr = 0 })[1], "skald doesn't serve this buffer")
    local at = call.range > 0 and vim.lsp.util.make_given_range_params(nil, nil, 0, client.offset_encoding)
      or vim.lsp.util.make_range_params(0, client.offset_encoding)
    run(client, vim.api.nvim_get_current_buf(), command, { uri = at.textDocument.uri, range = at.range })
  end, { range = true })
end

vim.lsp.config("skald", {
  cmd = { "skald", "lsp" },
  filetypes = { "futhark", "apple" },
  commands = commands,
  on_attach = function(_, buffer)
    vim.bo[buffer].commentstring = "-- %s"
    vim.api.nvim_buf_attach(buffer, false, {
      on_lines = function() vim.api.nvim_buf_clear_namespace(buffer, results, 0, -1) end,
    })
  end,
})
vim.lsp.enable("skald")
