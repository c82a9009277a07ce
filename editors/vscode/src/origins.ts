// What each answer was computed from, so that whatever shows it can say when it's out of date, and compute it again.

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Change } from "./inputs";
import { type Job, varied } from "./job";
import { canonical, moved, openDocument, toEditor, toProtocol } from "./places";
import type { Answer, Outdated } from "./protocol";

export const OUTDATED = "The source or the inputs have changed since this result.";

export class Origin {
  stale: boolean;
  /** The documents, and the versions of files on disk, whose change makes it stale. */
  readonly read: string[];
  /** Its range and its inputs are kept current. */
  readonly job: Job | undefined;
  readonly function: string;

  constructor({ sources = [], versions = [], function: name = "" }: Partial<Answer>, job?: Job) {
    const { uri, version } = job?.argument ?? {};
    this.stale = version !== undefined && version !== job?.document.version;
    this.read = [...[...(uri ? [uri] : []), ...sources].map(canonical), ...versions];
    this.job = job && varied(job, {});
    this.function = name;
  }

  /** The job on the document as it is now, which may have been closed meanwhile. */
  async again(): Promise<Job | undefined> {
    const { job } = this;
    if (!job) return undefined;
    const document = job.document.isClosed ? await vscode.workspace.openTextDocument(job.document.uri) : job.document;
    return varied({ ...job, document }, { version: document.version });
  }
}

export class Origins implements vscode.Disposable {
  /** An origin is followed for as long as anything shows its answer. */
  private readonly followed = new Set<WeakRef<Origin>>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly disk = vscode.workspace.createFileSystemWatcher("**/*", true);
  private readonly listeners = [
    vscode.workspace.onDidChangeTextDocument(this.edited.bind(this)),
    this.disk.onDidChange(this.changedOnDisk.bind(this)),
    this.disk.onDidDelete(this.changedOnDisk.bind(this)),
  ];

  /** Some answers have become stale. */
  readonly onDidChange = this.changed.event;

  of(answer: Partial<Answer>, job?: Job): Origin {
    const origin = new Origin(answer, job);
    this.followed.add(new WeakRef(origin));
    return origin;
  }

  /** The run with the new inputs may be cancelled, so the answers for the old ones are stale at once. */
  inputsChanged({ document, function: name, bindings }: Change): void {
    this.outdate(({ job, function: own }) => {
      if (job?.document !== document || own !== (name ?? own)) return false;
      const old = job.argument.bindings ?? {};
      job.argument.bindings = bindings;
      return !isDeepStrictEqual(old, bindings);
    });
  }

  filesChanged({ versions }: Outdated): void {
    this.outdate(({ read }) => versions.some((version) => read.includes(version)));
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners, this.disk, this.changed).dispose();
  }

  private edited({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (contentChanges.length === 0) return;
    const uri = document.uri.toString();
    this.outdate(({ job, read }) => {
      if (job?.argument.range && job.document.uri.toString() === uri)
        job.argument.range = toProtocol(contentChanges.reduce(moved, toEditor(job.argument.range)));
      return read.includes(uri);
    });
  }

  /** An open document's changes arrive as edits, and saving it changes no result. */
  private changedOnDisk(uri: vscode.Uri): void {
    if (!openDocument(uri.toString())) this.outdate(({ read }) => read.includes(uri.toString()));
  }

  /** `isOutdated` is given each origin, even one that is stale already. */
  private outdate(isOutdated: (origin: Origin) => boolean): void {
    let isNews = false;
    for (const reference of this.followed) {
      const origin = reference.deref();
      if (!origin) this.followed.delete(reference);
      else if (isOutdated(origin) && !origin.stale) isNews = origin.stale = true;
    }
    if (isNews) this.changed.fire();
  }
}
