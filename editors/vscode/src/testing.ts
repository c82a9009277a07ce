// The Test Explorer: Futhark's test blocks, and the `>>>` comments that state a result.

import * as vscode from "vscode";
import { keyed } from "./cases";
import { start } from "./debugging";
import { openDocument, toEditor, toLocation } from "./places";
import type { Answer } from "./protocol";
import { LANGUAGES, type Server } from "./server";
import { inert, messageOf } from "./text";

const FILES = "**/*.{fut,apple,🍎,🍏,heh}";

/** A file's tests are listed again once the typing has paused for this long. */
const PAUSE_MS = 300;

export class Testing implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("skald", "skald");
  private readonly timers = new Map<string, NodeJS.Timeout>();
  /** The server's id for each case, as of the last listing. */
  private readonly serverIds = new WeakMap<vscode.TestItem, string>();
  /** How often a source has changed. */
  private edits = 0;
  private readonly disk = vscode.workspace.createFileSystemWatcher(FILES);
  /** A folder that is deleted or renamed is reported by itself, without its files. */
  private readonly deletions = vscode.workspace.createFileSystemWatcher("**", true, true);
  private readonly listeners: vscode.Disposable[];

  constructor(private readonly server: Server) {
    this.controller.resolveHandler = this.controller.refreshHandler = () => this.discover();
    this.controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, this.run.bind(this), true);
    this.controller.createRunProfile("Debug", vscode.TestRunProfileKind.Debug, this.debug.bind(this), true);
    const touched = ({ languageId, uri }: vscode.TextDocument) => {
      if (LANGUAGES.includes(languageId) && uri.scheme === "file") this.listSoon(uri);
    };
    this.listeners = [
      server.onDidStart(() => {
        vscode.workspace.textDocuments.forEach(touched);
      }),
      vscode.workspace.onDidOpenTextDocument(touched),
      vscode.workspace.onDidCloseTextDocument(touched),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length === 0 || !LANGUAGES.includes(document.languageId)) return;
        this.outdate();
        touched(document);
      }),
      this.disk.onDidCreate(this.listSoon.bind(this)),
      this.disk.onDidChange((uri) => {
        if (!openDocument(uri.toString())) this.outdate();
        this.listSoon(uri);
      }),
      this.disk.onDidDelete(this.outdate.bind(this)),
      this.deletions.onDidDelete(this.deleted.bind(this)),
    ];
  }

  dispose(): void {
    this.timers.forEach(clearTimeout);
    vscode.Disposable.from(...this.listeners, this.disk, this.deletions, this.controller).dispose();
  }

  /** Any file may be one that a test imports. */
  private outdate(): void {
    this.edits++;
    this.controller.invalidateTestResults();
  }

  private deleted(uri: vscode.Uri): void {
    this.controller.items.delete(uri.toString());
    const inside = children(this.controller.items).filter(({ id }) => id.startsWith(`${uri.toString()}/`));
    for (const { id } of inside) this.controller.items.delete(id);
    // They may be somewhere else now.
    if (inside.length > 0) void this.discover();
  }

  private async discover(): Promise<void> {
    const known = children(this.controller.items).flatMap(({ uri }) => uri ?? []);
    const files = new Map([...known, ...(await vscode.workspace.findFiles(FILES))].map((uri) => [uri.toString(), uri]));
    for (const uri of files.values()) await this.list(uri);
  }

  private listSoon(uri: vscode.Uri): void {
    const key = uri.toString();
    clearTimeout(this.timers.get(key));
    this.timers.set(
      key,
      setTimeout(() => void this.list(uri), PAUSE_MS),
    );
  }

  private async list(uri: vscode.Uri): Promise<void> {
    const key = uri.toString();
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    const source = await textOf(uri);
    // The status item already tells of a server that is down, and the open files are listed again when it's up.
    const reply = await this.server.execute("skald.listTests", { uri: key }).catch(() => undefined);
    // After an edit, the reply may not be of that text, and another listing is due.
    if (!reply || this.timers.has(key)) return;
    if (reply.status === "ok" ? reply.tests.length === 0 : !reply.failure) {
      this.controller.items.delete(key);
      return;
    }
    const file =
      this.controller.items.get(key) ??
      this.controller.createTestItem(key, inert(vscode.workspace.asRelativePath(uri)), uri);
    this.controller.items.add(file);
    file.error = reply.status === "ok" ? undefined : reply.summary;
    const items = keyed(reply.status === "ok" ? reply.tests : [], source).map(([key, { id, entry, label, range }]) => {
      const item = file.children.get(key) ?? this.controller.createTestItem(key, "", uri);
      this.serverIds.set(item, id);
      return Object.assign(item, { label: inert(label), description: inert(entry), range: toEditor(range) });
    });
    file.children.replace(items);
  }

  private async run(request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> {
    const run = this.controller.createTestRun(request);
    const { edits } = this;
    if (!request.include) await this.discover();
    for (const file of new Set(request.include?.map((item) => item.parent ?? item)))
      if (file.uri) await this.list(file.uri);
    const cases = (item: vscode.TestItem): vscode.TestItem[] => {
      if (request.exclude?.includes(item)) return [];
      return item.parent || item.error ? [item] : children(item.children).flatMap(cases);
    };
    const queue = (request.include ?? children(this.controller.items)).flatMap(cases);
    for (const item of queue) run.enqueued(item);
    for (const item of queue) if (!token.isCancellationRequested) await this.runCase(run, item, token);
    run.end();
    if (edits !== this.edits) this.outdate();
  }

  /** Of several cases, the first. */
  private async debug({ include = [] }: vscode.TestRunRequest): Promise<void> {
    const [item] = include.flatMap((item) => (item.parent ? [item] : children(item.children)));
    if (item?.uri) await start(item.uri, { test: this.serverIds.get(item) });
  }

  private async runCase(run: vscode.TestRun, item: vscode.TestItem, token: vscode.CancellationToken): Promise<void> {
    if (!item.parent) {
      run.errored(item, new vscode.TestMessage(item.error ?? ""));
      return;
    }
    const file = item.parent;
    if (file.uri && this.timers.has(file.id)) await this.list(file.uri);
    const id = this.serverIds.get(item);
    if (id === undefined || file.children.get(item.id) !== item || this.timers.has(file.id)) {
      run.skipped(item);
      return;
    }
    run.started(item);
    const began = performance.now();
    try {
      const answer = await this.server.execute("skald.runTest", { uri: file.id, id }, token);
      run.appendOutput(forTerminal(`${item.label}: ${answer.text}`), undefined, item);
      if (answer.verdict === "passed") run.passed(item, performance.now() - began);
      else if (answer.verdict === "skipped") run.skipped(item);
      else run[answer.verdict ?? "errored"](item, failureOf(answer, item), performance.now() - began);
    } catch (error) {
      if (!token.isCancellationRequested) run.errored(item, new vscode.TestMessage(messageOf(error)));
    }
  }
}

/** Opening the file would run its comments. One that can't be read has no cases. */
async function textOf(uri: vscode.Uri): Promise<string> {
  const read = () =>
    vscode.workspace.fs.readFile(uri).then(
      (bytes) => new TextDecoder().decode(bytes),
      () => "",
    );
  return openDocument(uri.toString())?.getText() ?? read();
}

function children(collection: vscode.TestItemCollection): vscode.TestItem[] {
  return [...collection].map(([, item]) => item);
}

/** A run's output goes to a terminal, which would act on control characters. */
function forTerminal(text: string): string {
  return text
    .split("\n")
    .map((line) => `${line.replace(/\p{Cc}/gu, " ")}\r\n`)
    .join("");
}

function failureOf({ text, difference, failure }: Answer, { uri, range }: vscode.TestItem): vscode.TestMessage {
  // Beside the line, the editor shows only the two sides of a difference, so each says where it is.
  const place = difference?.index.length ? ` at [${difference.index.join(", ")}]` : "";
  const message = difference
    ? vscode.TestMessage.diff(text, difference.expected + place, difference.actual + place)
    : new vscode.TestMessage(text);
  message.location = failure ? toLocation(failure) : uri && range && new vscode.Location(uri, range);
  return message;
}
