// Pinned results and `>>>` comments. The server runs them. This shows them, and pins again what the server has lost.

import * as vscode from "vscode";
import type { Change } from "./inputs";
import type { Inspector } from "./inspector";
import { type Job, varied } from "./job";
import { type Action, marksOf } from "./marks";
import type { Pins, Watched } from "./pins";
import { canonical, openDocument, toEditor } from "./places";
import type { Answer, Watch, WatchList } from "./protocol";
import type { Result, Results } from "./results";
import type { Runner } from "./runner";
import { LANGUAGES, type Server } from "./server";
import { complain, messageOf } from "./text";

/** Lost pins are looked for once the typing has paused for this long. */
const PAUSE_MS = 250;

const PENDING: Answer = { status: "ok", text: "Running…", summary: "…", inline: "…" };

export class Watches implements vscode.Disposable {
  private readonly lists = new Map<string, WatchList>();
  /** Those that the server runs, by its ids. */
  private readonly pins = new Map<string, Watched>();
  private readonly comments = new Map<string, Watched>();
  private readonly timers = new Map<vscode.TextDocument, NodeJS.Timeout>();
  /** The documents that may just have been read from disk again. Their pins' stored places hold still meanwhile. */
  private readonly reloading = new Set<vscode.TextDocument>();
  /** Searches take turns, so that no pin is found twice. */
  private searching = Promise.resolve();
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    private readonly runner: Runner,
    private readonly results: Results,
    private readonly inspector: Inspector,
    private readonly stored: Pins,
  ) {
    const searchAll = () => {
      vscode.workspace.textDocuments.forEach(this.searchSoon.bind(this));
    };
    this.listeners = [
      server.onDidChangeWatches(this.received.bind(this)),
      server.onDidStart(this.restarted.bind(this)),
      server.onDidStart(searchAll),
      vscode.workspace.onDidGrantWorkspaceTrust(searchAll),
      vscode.workspace.onDidRenameFiles(searchAll),
      vscode.workspace.onDidOpenTextDocument(this.searchSoon.bind(this)),
      vscode.workspace.onDidSaveTextDocument(this.searchSoon.bind(this)),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges, reason }) => {
        if (contentChanges.length === 0) return;
        if (this.searchSoon(document) && !document.isDirty && reason === undefined) this.reloading.add(document);
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        this.received({ uri: document.uri.toString(), version: document.version, watches: [] });
        if (document.isUntitled) this.unpinAll(document);
      }),
    ];
  }

  async pin(job: Job): Promise<Watched | undefined> {
    if (!vscode.workspace.isTrusted) {
      complain("a pinned result runs by itself, so it needs a trusted workspace.");
      return undefined;
    }
    // A pin never asks for inputs, and its range and inputs change apart from the result that it was made from.
    const watched = { job: varied(job, { ask: false }) };
    const refusal = await this.start(watched);
    if (refusal) complain(refusal);
    return refusal ? undefined : watched;
  }

  unpinAll(document: vscode.TextDocument): void {
    for (const watched of this.stored.forgetAll(document)) this.unpin(watched);
  }

  /** The watch whose code touches `range`. */
  at(document: vscode.TextDocument, range: vscode.Range): Watched | undefined {
    const touches = (code: vscode.Range) =>
      range.isEmpty ? code.start.line <= range.start.line && range.start.line <= code.end.line : code.isEqual(range);
    const found = this.lists.get(document.uri.toString())?.watches.find((watch) => touches(toEditor(watch.range)));
    return found && this.find(found.id);
  }

  /** Gives a function's pins its new inputs. */
  async rebind(change: Change): Promise<void> {
    for (const watched of [...this.pins.values()]) {
      const own = this.stored.functionOf(watched);
      if (watched.job.document !== change.document || own !== (change.function ?? own)) continue;
      watched.job.argument.bindings = change.bindings;
      await this.stop(watched);
      await this.start(watched);
    }
  }

  dispose(): void {
    this.timers.forEach(clearTimeout);
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private find(id: string): Watched | undefined {
    return this.pins.get(id) ?? this.comments.get(id);
  }

  /** Gives the reason if the server refuses. */
  private async start(watched: Watched): Promise<string | undefined> {
    const { command, document, argument } = watched.job;
    const reply = await this.server.execute("skald.watch", { ...argument, command }).catch(messageOf);
    if (typeof reply === "string") return reply;
    if (reply.status !== "ok") return reply.summary;
    // Two starts of one pin may have crossed.
    void this.stop(watched);
    this.pins.set(reply.id, watched);
    Object.assign(watched, { isLost: false, answer: undefined, run: undefined });
    delete argument.version;
    this.note(watched);
    // The server may have listed the pin before it answered.
    this.publish(document);
    return undefined;
  }

  private async stop(watched: Watched): Promise<void> {
    const [id] = [...this.pins].find(([, other]) => other === watched) ?? [];
    if (id === undefined) return;
    this.pins.delete(id);
    await this.runner.run("Unpinning", "skald.unwatch", { id });
  }

  private unpin(watched: Watched): void {
    this.stored.forget(watched);
    this.release(watched);
    void this.stop(watched);
  }

  private release(watched: Watched): void {
    this.inspector.release(watched, this.pin.bind(this));
  }

  private note(watched: Watched, name?: string): void {
    for (const replaced of this.stored.note(watched, name)) this.unpin(replaced);
  }

  private restarted(): void {
    for (const comment of this.comments.values()) this.release(comment);
    for (const known of [this.lists, this.pins, this.comments]) known.clear();
    this.results.clear("all");
  }

  /** Says whether the document is one that can have pins. */
  private searchSoon(document: vscode.TextDocument): boolean {
    if (!LANGUAGES.includes(document.languageId) || !vscode.workspace.isTrusted) return false;
    const search = () => {
      this.timers.delete(document);
      // The status item tells of a server that is down, and its start brings another search.
      this.searching = this.searching.then(() => this.search(document)).catch(() => undefined);
    };
    clearTimeout(this.timers.get(document));
    this.timers.set(document, setTimeout(search, PAUSE_MS));
    return true;
  }

  private async search(document: vscode.TextDocument): Promise<void> {
    // The editor reports all that changed on disk as one edit, through which no range can be followed.
    const reloaded = this.reloading.has(document) && !document.isDirty ? document : undefined;
    // A pin whose document closed before the server had listed it is missed by no list.
    const isLost = ({ job }: Watched) => job.document === reloaded || job.document.isClosed;
    for (const watched of [...this.pins.values()].filter(isLost)) await this.lose(watched);
    this.reloading.delete(document);
    if (document.isClosed) return;
    this.publish(document);
    await this.stored.revive(document, (watched) => [...this.pins.values()].includes(watched), this.start.bind(this));
  }

  private async lose(watched: Watched): Promise<void> {
    watched.isLost = true;
    this.inspector.refresh(watched);
    await this.stop(watched);
  }

  private received(list: WatchList): void {
    const key = canonical(list.uri);
    const remaining = new Set(list.watches.map(({ id }) => id));
    for (const { id } of (this.lists.get(key)?.watches ?? []).filter(({ id }) => !remaining.has(id))) {
      const [pin, comment] = [this.pins.get(id), this.comments.get(id)];
      for (const known of [this.pins, this.comments]) known.delete(id);
      if (pin) void this.lose(pin);
      if (comment) this.release(comment);
    }
    if (remaining.size > 0) this.lists.set(key, list);
    else this.lists.delete(key);
    const document = openDocument(key);
    if (document) this.publish(document);
  }

  private publish(document: vscode.TextDocument): void {
    const uri = document.uri.toString();
    const { version, watches = [] } = this.lists.get(uri) ?? {};
    const isCurrent = version === document.version && !this.reloading.has(document);
    const results = watches.flatMap((watch) => {
      const watched = this.track(document, watch, isCurrent);
      return watched && (watch.answer ?? watch.running) ? [this.resultOf(watch, watched)] : [];
    });
    this.results.showWatches(uri, results);
  }

  private track(document: vscode.TextDocument, watch: Watch, isCurrent: boolean): Watched | undefined {
    const { id, kind, range, runs, answer } = watch;
    if (kind === "comment" && !this.comments.has(id)) {
      this.comments.set(id, {
        job: { command: "skald.evaluate", document, argument: { uri: document.uri.toString() } },
      });
    }
    const watched = this.find(id);
    if (!watched) return undefined;
    watched.job.argument.range = range;
    // A rename needs no new run, so only a new answer knows the function's name.
    const isNew = watched.run !== `${id}/${runs}`;
    if (kind === "pin" && isCurrent)
      this.note(watched, isNew || !this.stored.functionOf(watched) ? answer?.function : undefined);
    // An answer keeps the range that it was computed for, and the watch may have moved since.
    if (answer) Object.assign(watched, { answer: { ...answer, range }, run: `${id}/${runs}` });
    this.inspector.refresh(watched);
    return watched;
  }

  private resultOf({ kind, range, running, answer = PENDING }: Watch, watched: Watched): Result {
    const { command, document } = watched.job;
    const actions: Action[] = [];
    if (answer.handle ?? answer.x)
      actions.push({
        title: "Inspect",
        run: () => {
          this.inspector.follow(watched);
        },
        lasting: true,
      });
    if (kind === "pin") actions.push({ title: "Unpin", run: this.unpin.bind(this, watched), lasting: true });
    const marks = marksOf(answer, {
      command,
      location: new vscode.Location(document.uri, toEditor(range)),
      language: document.languageId,
      selected: kind === "pin" && range.start.line === range.end.line && range.start.character > 0,
      pinned: kind === "pin",
      actions,
      inspect: (name, handle) => {
        this.inspector.showAnswer(name, { ...answer, handle });
      },
    });
    return { marks, origin: { stale: running } };
  }
}
