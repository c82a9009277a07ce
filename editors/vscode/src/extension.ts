// Activation: starts the server and wires the commands to it.

import * as vscode from "vscode";
import { Evaluator } from "./evaluator";
import { Results } from "./results";
import { Server } from "./server";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const started = new Server(context, (command, argument) => evaluator.runLens(command, argument));
  const results = new Results();
  const evaluator: Evaluator = new Evaluator(started, results);
  server = started;

  const commands = {
    "skald.evaluateSelection": () => evaluator.runSelection("skald.evaluate"),
    "skald.differentiateSelection": () => evaluator.runSelection("skald.differentiate"),
    "skald.cancel": evaluator.cancel.bind(evaluator),
    "skald.clearResults": results.clear.bind(results),
    "skald.restart": () => started.restart(),
    "skald.showLog": started.showLog.bind(started),
  };
  context.subscriptions.push(
    results,
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(name, run)),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("skald.server")) await started.restart();
    }),
  );
  await started.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
