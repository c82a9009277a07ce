// The debugger: starts `skald dap`, and works out what F5 means without a launch.json.

import * as vscode from "vscode";
import { findBinary } from "./binary";
import type { Inputs } from "./inputs";
import type { Inspector } from "./inspector";
import { commentedRun, isInComment, type Job, rangeOf, selectedJob } from "./job";
import { toProtocol } from "./places";
import type { Answer, Bindings, Commands } from "./protocol";
import type { Runner } from "./runner";
import type { Runs } from "./runs";
import { complain } from "./text";

const TYPE = "skald";

/** What to run: an expression, a test, or else the definition at a line and column, both from 1. */
interface Launch {
  program?: string;
  expression?: string;
  test?: string;
  line?: number;
  column?: number;
  bindings?: Bindings;
  seed?: number;
  stopOnNan?: boolean;
}

/** What the Variables view gives to a command in its menu. */
interface Clicked {
  container: { variablesReference: number };
  variable: { evaluateName: string };
}

interface Parts {
  runner: Runner;
  inputs: Inputs;
  runs: Runs;
  inspector: Inspector;
}

export class Debugging implements vscode.DebugConfigurationProvider, vscode.Disposable {
  private readonly registrations: vscode.Disposable[];

  constructor(
    context: vscode.ExtensionContext,
    private readonly parts: Parts,
  ) {
    const createDebugAdapterDescriptor = () => {
      const { command, cwd } = findBinary(context);
      return new vscode.DebugAdapterExecutable(command, ["dap"], { cwd });
    };
    this.registrations = [
      vscode.debug.registerDebugConfigurationProvider(TYPE, this),
      vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, { createDebugAdapterDescriptor }),
      vscode.commands.registerCommand("skald.inspectVariable", this.inspect.bind(this)),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(...this.registrations).dispose();
  }

  async resolveDebugConfiguration(
    _folder: unknown,
    given: Partial<vscode.DebugConfiguration> & Launch,
  ): Promise<vscode.DebugConfiguration | undefined> {
    const launch = given.program ? {} : await this.atCursor();
    const settings = vscode.workspace.getConfiguration("skald");
    const limits = { timeLimit: settings.get<number>("timeLimit"), memoryLimit: settings.get<number>("memoryLimit") };
    return launch && { type: TYPE, name: "skald", request: "launch", seed: 0, ...limits, ...launch, ...given };
  }

  private async atCursor(): Promise<Launch | undefined> {
    const selected = selectedJob("skald.trace");
    if (selected?.document.uri.scheme !== "file") {
      complain("To debug, put the cursor in a saved file: in a function, a >>> comment or a test case.");
      return undefined;
    }
    const { document, argument } = selected;
    const [program, line] = [document.uri.fsPath, argument.range?.start.line ?? 0];
    const { text } = document.lineAt(line);
    const expression = commentedRun(text);
    if (expression) return { program, expression };
    if (document.languageId === "futhark" && /^\s*--/.test(text)) {
      const listed = await this.parts.runner.run("Listing tests", "skald.listTests", { uri: argument.uri });
      const tests = listed?.status === "ok" ? listed.tests : [];
      const test = tests.filter(({ range }) => range.start.line <= line).at(-1) ?? tests[0];
      if (test) return { program, test: test.id };
    }
    const bound = await this.parts.inputs.recall(selected);
    return bound && launchOf(await this.parts.runs.recall(bound));
  }

  private async inspect({ container, variable: { evaluateName: name } }: Clicked): Promise<void> {
    const session = vscode.debug.activeDebugSession;
    if (!session) return;
    const { program = "", line = 1, column = 1, expression, test, bindings, seed } = session.configuration as Launch;
    const document = await vscode.workspace.openTextDocument(program);
    const range = toProtocol(new vscode.Range(line - 1, column - 1, line - 1, column - 1));
    const position = (await session.customRequest("skaldPosition", container)) as Pick<
      Commands["skald.variable"][0],
      "at" | "frame"
    >;
    const argument = { uri: document.uri.toString(), range, expression, test, bindings, seed, name, ...position };
    const answer = await this.parts.runner.run("Inspecting", "skald.variable", argument);
    if (answer?.handle) this.parts.inspector.showAnswer(name, answer);
    else if (answer) complain(answer.summary);
  }
}

/** Runs to the failure or the NaN that an answer tells of. */
export async function debugAnswer(job: Job, answer: Answer): Promise<void> {
  await start(job.document.uri, { ...launchOf(job, answer), stopOnNan: answer.found !== undefined });
}

export async function start(uri: vscode.Uri, launch: Launch): Promise<void> {
  const configuration = { type: TYPE, name: "skald", request: "launch", program: uri.fsPath, ...launch };
  await vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(uri), configuration);
}

function launchOf(job: Job, answer: Partial<Answer> = {}): Launch {
  const { document, argument } = job;
  const [program, seed, test] = [document.uri.fsPath, argument.seed ?? 0, answer.test];
  const commented = isInComment(job) && answer.range ? document.getText(rangeOf(job, answer)) : undefined;
  const expression = argument.expression ?? argument.during ?? answer.during ?? commented;
  if (expression ?? test) return { program, seed, expression, test };
  const { line, character } = rangeOf(job, answer).start;
  return { program, seed, line: line + 1, column: character + 1, bindings: argument.bindings };
}
