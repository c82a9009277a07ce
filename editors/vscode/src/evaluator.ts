// Evaluate and Differentiate: asks for inputs, shows progress, and hands the answer to `Results`.

import * as vscode from "vscode";
import type { Range } from "vscode-languageclient";
import type { Argument, Binding, Command, Input, Response } from "./protocol";
import type { Results } from "./results";
import { LANGUAGES, type Server } from "./server";

const TITLES = { "skald.evaluate": "Evaluating", "skald.differentiate": "Differentiating" };

/** Work that ends sooner than this shows no notification. */
const PROGRESS_DELAY_MS = 400;

export class Evaluator {
  private readonly running = new Set<vscode.CancellationTokenSource>();
  /** What the user last typed for each input of a document, offered again at the next prompt. */
  private readonly answers = new WeakMap<vscode.TextDocument, Map<string, string>>();

  constructor(
    private readonly server: Server,
    private readonly results: Results,
  ) {}

  async runSelection(command: Command): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (editor && LANGUAGES.includes(editor.document.languageId)) {
      await this.run(command, editor.document, editor.selection, editor.document.version);
    }
  }

  async runLens(command: Command, { uri, range, version }: Argument): Promise<void> {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    await this.run(command, document, toEditor(range), version ?? document.version);
  }

  cancel(): void {
    for (const source of this.running) source.cancel();
  }

  private async run(command: Command, document: vscode.TextDocument, selection: vscode.Range, version: number) {
    const timeout = vscode.workspace.getConfiguration("skald").get<number>("timeLimit");
    const argument = { uri: document.uri.toString(), range: toProtocol(selection), version, timeout };
    let response = await this.send(command, argument);
    if (response?.missing) {
      const bindings = await this.ask(document, response.missing);
      response = bindings && (await this.send(command, { ...argument, bindings }));
    }
    if (response) {
      const range = response.range ? toEditor(response.range) : selection;
      const stale = document.version !== version;
      this.results.show(document, { command, range, selected: !selection.isEmpty, response, stale });
    }
  }

  /** Gives nothing if the user cancels. */
  private async send(command: Command, argument: Argument): Promise<Response | undefined> {
    const source = new vscode.CancellationTokenSource();
    const work = this.server.execute(command, argument, source.token).catch((error: unknown) => {
      const message = error instanceof Error ? error.message : String(error);
      if (!source.token.isCancellationRequested) void vscode.window.showErrorMessage(`skald: ${unlinked(message)}`);
      return undefined;
    });
    const timer = setTimeout(() => void showProgress(TITLES[command], work, source), PROGRESS_DELAY_MS);
    this.running.add(source);
    this.announce();
    const response = await work;
    clearTimeout(timer);
    this.running.delete(source);
    this.announce();
    source.dispose();
    return response;
  }

  private announce(): void {
    void vscode.commands.executeCommand("setContext", "skald.running", this.running.size > 0);
  }

  /** Gives nothing if the user dismisses a prompt. */
  private async ask(document: vscode.TextDocument, inputs: Input[]): Promise<Record<string, Binding> | undefined> {
    const answers = this.answers.get(document) ?? new Map<string, string>();
    this.answers.set(document, answers);
    const bindings = new Map<string, Binding>();
    for (const [index, { name, type }] of inputs.entries()) {
      const answer = await vscode.window.showInputBox({
        title: `${name}: ${type} (input ${index + 1} of ${inputs.length})`,
        prompt: "An expression, or @ and the path of a data file",
        value: answers.get(name),
        ignoreFocusOut: true,
        validateInput: (text) => (text.trim() ? undefined : "A value is needed."),
      });
      if (answer === undefined) return undefined;
      answers.set(name, answer);
      const text = answer.trim();
      bindings.set(name, text.startsWith("@") ? { file: text.slice(1).trim() } : text);
    }
    return Object.fromEntries(bindings);
  }
}

function showProgress(title: string, work: Promise<unknown>, source: vscode.CancellationTokenSource) {
  const options = { location: vscode.ProgressLocation.Notification, title: `skald: ${title}`, cancellable: true };
  return vscode.window.withProgress(options, (_progress, token) => {
    token.onCancellationRequested(source.cancel.bind(source));
    return work;
  });
}

/** Notifications turn `[text](target)` into a link, and a message may quote the user's code. */
function unlinked(message: string): string {
  return message.replaceAll("](", "] (");
}

function toEditor({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

function toProtocol({ start, end }: vscode.Range): Range {
  return { start: { line: start.line, character: start.character }, end: { line: end.line, character: end.character } };
}
