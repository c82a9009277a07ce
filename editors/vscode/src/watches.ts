// Pinned results and `>>>` comments. The server runs them. This shows them, and pins them again after a restart.

import * as vscode from "vscode";
import type { Change } from "./inputs";
import type { Inspector } from "./inspector";
import { type Job, varied } from "./job";
import { type Action, marksOf } from "./marks";
import { canonical, openDocument, toEditor } from "./places";
import type { Answer, Watch, WatchList } from "./protocol";
import type { Result, Results } from "./results";
import type { Runner } from "./runner";
import type { Server } from "./server";
import { complain } from "./text";

/** A watch as the inspector follows it. It stays the same object through edits, new inputs and restarts. */
export interface Watched {
  /** Its range is kept current. */
  job: Job;
  answer?: Answer;
}

const PENDING: Answer = { status: "ok", text: "Running…", summary: "…", inline: "…" };

export class Watches implements vscode.Disposable {
  private readonly lists = new Map<string, Watch[]>();
  private readonly pins = new Map<string, Watched>();
  private readonly comments = new Map<string, Watched>();
  private readonly listeners: vscode.Disposable[];

  constructor(
    server: Server,
    private readonly runner: Runner,
    private readonly results: Results,
    private readonly inspector: Inspector,
  ) {
    this.listeners = [
      server.onDidChangeWatches(this.received.bind(this)),
      server.onDidStart(this.restore.bind(this)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        this.received({ uri: uri.toString(), watches: [] });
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
    return (await this.send(watched)) ? watched : undefined;
  }

  async unpinAll(document: vscode.TextDocument): Promise<void> {
    await this.runner.run("Unpinning", "skald.unwatch", { uri: document.uri.toString() });
  }

  /** The watch whose code touches `range`. */
  at(document: vscode.TextDocument, range: vscode.Range): Watched | undefined {
    const touches = (code: vscode.Range) =>
      range.isEmpty ? code.start.line <= range.start.line && range.start.line <= code.end.line : code.isEqual(range);
    const found = this.lists.get(document.uri.toString())?.find((watch) => touches(toEditor(watch.range)));
    return found && this.find(found.id);
  }

  /** Gives a function's pins its new inputs. */
  async rebind(change: Change): Promise<void> {
    for (const [id, watched] of [...this.pins]) {
      const { job, answer } = watched;
      if (
        job.document !== change.document ||
        (change.function !== undefined && change.function !== (answer?.function ?? ""))
      )
        continue;
      job.argument.bindings = change.bindings;
      this.pins.delete(id);
      await this.runner.run("Unpinning", "skald.unwatch", { id });
      await this.send(watched);
    }
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private find(id: string): Watched | undefined {
    return this.pins.get(id) ?? this.comments.get(id);
  }

  private async send(watched: Watched): Promise<boolean> {
    const { command, document, argument } = watched.job;
    const reply = await this.runner.run("Pinning", "skald.watch", { ...argument, command });
    if (reply?.status === "ok") {
      this.pins.set(reply.id, watched);
      delete argument.version;
      // The server may have listed the pin before it answered.
      this.publish(document);
    } else if (reply) {
      complain(reply.summary);
    }
    return reply?.status === "ok";
  }

  private async restore(): Promise<void> {
    const pins = [...this.pins.values()];
    for (const comment of this.comments.values()) this.inspector.release(comment);
    for (const known of [this.lists, this.pins, this.comments]) known.clear();
    this.results.clear("all");
    for (const watched of pins) await this.send(watched);
  }

  private received({ uri, watches }: WatchList): void {
    const key = canonical(uri);
    const remaining = new Set(watches.map(({ id }) => id));
    for (const { id } of this.lists.get(key) ?? []) {
      const ended = !remaining.has(id) && this.find(id);
      if (!ended) continue;
      for (const known of [this.pins, this.comments]) known.delete(id);
      this.inspector.release(ended);
    }
    if (watches.length) this.lists.set(key, watches);
    else this.lists.delete(key);
    const document = openDocument(uri);
    if (document) this.publish(document);
  }

  private publish(document: vscode.TextDocument): void {
    const uri = document.uri.toString();
    const results = (this.lists.get(uri) ?? []).flatMap((watch) => {
      const watched = this.track(document, watch);
      return watched && (watch.answer ?? watch.running) ? [this.resultOf(watch, watched)] : [];
    });
    this.results.showWatches(uri, results);
  }

  private track(document: vscode.TextDocument, { id, kind, range, answer }: Watch): Watched | undefined {
    if (kind === "comment" && !this.comments.has(id)) {
      this.comments.set(id, {
        job: { command: "skald.evaluate", document, argument: { uri: document.uri.toString() } },
      });
    }
    const watched = this.find(id);
    if (!watched) return undefined;
    watched.job.argument.range = range;
    // An answer keeps the range that it was computed for, and the watch may have moved since.
    if (answer) watched.answer = { ...answer, range };
    this.inspector.refresh(watched);
    return watched;
  }

  private resultOf({ id, kind, range, running, answer = PENDING }: Watch, watched: Watched): Result {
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
    if (kind === "pin")
      actions.push({ title: "Unpin", run: () => this.runner.run("Unpinning", "skald.unwatch", { id }), lasting: true });
    const marks = marksOf(answer, {
      command,
      location: new vscode.Location(document.uri, toEditor(range)),
      language: document.languageId,
      selected: kind === "pin" && range.start.line === range.end.line && range.start.character > 0,
      pinned: kind === "pin",
      actions,
      inspect: this.inspector.showValue.bind(this.inspector),
    });
    return { marks, sources: [], stale: running };
  }
}
