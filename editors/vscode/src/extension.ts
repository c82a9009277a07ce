// Activation: starts the server and wires the commands to it.

import * as vscode from "vscode";
import { Debugging } from "./debugging";
import { Evaluator } from "./evaluator";
import { Expressions } from "./expressions";
import { Inputs } from "./inputs";
import { Inspector } from "./inspector";
import { type Job, offeredJob, selectedJob } from "./job";
import { NormalForms } from "./normalForm";
import { Kernel } from "./notebook/kernel";
import { Origins } from "./origins";
import { Owners } from "./owners";
import { Pins } from "./pins";
import { Profiles } from "./profiles";
import { type Selection, SELECTION_COMMANDS, type SelectionCommand } from "./protocol";
import { Results } from "./results";
import { Runner } from "./runner";
import { askForCondition, askForVisit, Runs, stepped } from "./runs";
import { Server } from "./server";
import { Testing } from "./testing";
import { Timings } from "./timings";
import { removeSurplusClosers } from "./typing";
import { complain } from "./text";
import { Watches } from "./watches";

let running: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const server: Server = new Server(context, (command, argument, forward) =>
    runOffered(command, argument as Selection, forward),
  );
  const runner = new Runner(server);
  const origins = new Origins();
  const owners = new Owners(context.workspaceState);
  const results = new Results(origins);
  const inputs = new Inputs(server, runner, owners);
  const inspector = new Inspector(context.extensionUri, runner, origins);
  const watches = new Watches(server, runner, results, inspector, new Pins(server, inputs, owners));
  const normalForms = new NormalForms(origins);
  const profiles = new Profiles();
  const timings = new Timings(runner, owners);
  const expressions = new Expressions(runner, inspector, context.workspaceState);
  const runs = new Runs(runner, owners);
  const evaluator = new Evaluator({
    server,
    runner,
    runs,
    inputs,
    origins,
    results,
    watches,
    inspector,
    normalForms,
    profiles,
    timings,
  });

  /** Lenses and code actions prompt and show their results as our own commands do. */
  async function runOffered(name: string, argument: Selection, forward: () => unknown): Promise<unknown> {
    const command = SELECTION_COMMANDS.find((known) => known === name);
    if (command) return evaluator.run(await offeredJob(command, argument));
    if (name === "skald.watch") return evaluator.pin(await offeredJob(argument.command ?? "skald.evaluate", argument));
    if (name !== "skald.writeResult") return forward();
    const answer = await runner.run("Evaluating", name, { ...argument, show: false });
    if (answer && answer.status !== "ok") complain(answer.summary);
    return answer;
  }

  const onSelection =
    (act: (job: Job) => unknown, command: SelectionCommand = "skald.evaluate", options?: Partial<Selection>) =>
    () => {
      const job = selectedJob(command, options);
      return job && act(job);
    };
  const run = (command: SelectionCommand, options?: Partial<Selection>) =>
    onSelection((job) => evaluator.run(job), command, options);

  // The client registers the server's commands under their own names, so these must have others.
  const commands = {
    "skald.evaluateSelection": run("skald.evaluate"),
    "skald.evaluateWithInputs": onSelection((job) => evaluator.runWithInputs(job)),
    "skald.evaluateExpression": onSelection(expressions.prompt.bind(expressions)),
    "skald.forgetInputs": onSelection(({ document }) => Promise.all([inputs.forget(document), runs.forget(document)])),
    "skald.evaluateDuring": onSelection((job) => evaluator.runDuring(job)),
    "skald.nextVisit": onSelection((job) => evaluator.visit(job, (from) => stepped(from, 1))),
    "skald.previousVisit": onSelection((job) => evaluator.visit(job, (from) => stepped(from, -1))),
    "skald.goToVisit": onSelection((job) => evaluator.visit(job, askForVisit)),
    "skald.findVisit": onSelection((job) => evaluator.visit(job, askForCondition)),
    "skald.traceSelection": run("skald.trace"),
    "skald.inspectSelection": onSelection((job) => evaluator.inspect(job)),
    "skald.plotSelection": run("skald.curve", { scaled: true }),
    "skald.keepResult": onSelection((job) => evaluator.keep(job)),
    "skald.pinSelection": onSelection((job) => evaluator.pin(job)),
    "skald.unpinAll": onSelection(({ document }) => {
      watches.unpinAll(document);
    }),
    "skald.differentiateSelection": run("skald.differentiate"),
    "skald.differentiateChosen": onSelection((job) => evaluator.runForChosenInputs(job), "skald.differentiate"),
    "skald.showHessian": onSelection((job) => evaluator.runForChosenInputs(job), "skald.differentiate", { order: 2 }),
    "skald.showSensitivities": run("skald.sensitivities"),
    "skald.checkSelectionGradient": run("skald.checkGradient"),
    "skald.findSelectionNaN": run("skald.findNaN"),
    "skald.showNormalForm": run("skald.normalForm"),
    "skald.showGradientNormalForm": run("skald.normalForm", { gradient: true }),
    "skald.benchmarkSelection": run("skald.benchmark"),
    "skald.benchmarkGradient": run("skald.benchmark", { gradient: true }),
    "skald.benchmarkAtSize": onSelection((job) => evaluator.run(job, true), "skald.benchmark"),
    "skald.profileSelection": run("skald.profile"),
    "skald.profileGradient": run("skald.profile", { gradient: true }),
    "skald.cancel": runner.cancel.bind(runner),
    "skald.clearResults": results.clear.bind(results, "single runs"),
    "skald.openExample": () => openExample(context.extensionUri),
    "skald.showGuide": () =>
      vscode.commands.executeCommand(
        "markdown.showPreview",
        vscode.Uri.joinPath(context.extensionUri, "out", "guide.md"),
      ),
    "skald.restart": server.restart.bind(server),
    "skald.showLog": server.showLog.bind(server),
  };
  context.subscriptions.push(
    ...[
      server,
      origins,
      owners,
      results,
      inspector,
      watches,
      normalForms,
      profiles,
      new Testing(server),
      removeSurplusClosers(),
    ],
    new Debugging(context, { runner, inputs, runs, inspector }),
    ...Object.entries(commands).map(([name, command]) => vscode.commands.registerCommand(name, command)),
    new Kernel(server, runner, inspector),
    server.onDidStart(inspector.serverRestarted.bind(inspector)),
    server.onDidOutdate(origins.filesChanged.bind(origins)),
    inputs.onDidChange(origins.inputsChanged.bind(origins)),
    inputs.onDidChange(watches.rebind.bind(watches)),
  );
  running = server;
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/** As an unsaved copy, so that the walkthrough needs no folder and changes no file. */
async function openExample(root: vscode.Uri): Promise<void> {
  const content = new TextDecoder().decode(
    await vscode.workspace.fs.readFile(vscode.Uri.joinPath(root, "walkthrough", "tour.fut")),
  );
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ language: "futhark", content }),
    vscode.ViewColumn.Beside,
  );
}
