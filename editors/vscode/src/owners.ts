// The lists of what is remembered for each function. They follow a rename of the function or of its file.

import * as vscode from "vscode";
import { type Definition, type Move, pathAfter, renamesBetween } from "./renames";
import { Stored } from "./stored";

export interface Owned {
  uri: string;
  function?: string;
}

/** A file's definitions, as they last were. */
interface Outline extends Owned {
  definitions: Definition[];
}

const MOST_REMEMBERED = 1000;
const MOST_OUTLINES = 200;

export class Owners implements vscode.Disposable {
  private readonly lists: Stored<Owned>[] = [];
  private readonly outlines: Stored<Outline>;
  /** The version of each document that its outline is of. */
  private readonly outlined = new WeakMap<vscode.TextDocument, number>();
  private readonly moving = new vscode.EventEmitter<Move[]>();
  private readonly listeners = [
    vscode.workspace.onDidRenameFiles(this.moved.bind(this)),
    vscode.workspace.onDidSaveTextDocument(this.followIfOwner.bind(this)),
  ];

  /** Files have moved, and the lists still have their old addresses. */
  readonly onWillMove = this.moving.event;

  constructor(private readonly memento: vscode.Memento) {
    this.outlines = this.list("skald.outlines", MOST_OUTLINES);
  }

  list<T extends Owned>(key: string, capacity = MOST_REMEMBERED): Stored<T> {
    const list = new Stored<T>(this.memento, key, capacity);
    this.lists.push(list);
    return list;
  }

  /** Brings the names of a document's functions up to date, however they were changed. */
  async follow(document: vscode.TextDocument): Promise<void> {
    const [uri, { version }] = [document.uri.toString(), document];
    if (this.outlined.get(document) === version) return;
    const definitions = await definitionsIn(document);
    if (definitions.length === 0 || document.version !== version) return;
    this.outlined.set(document, version);
    const renames = renamesBetween(
      this.outlines.items.find((outline) => outline.uri === uri)?.definitions ?? [],
      definitions,
    );
    const saving = [this.outlines.replace((outline) => outline.uri === uri, { uri, definitions })];
    for (const list of this.lists) {
      const own = list.items.filter((item) => item.uri === uri);
      const renamed = own.filter((item) => renames.has(item.function ?? ""));
      for (const item of renamed) item.function = renames.get(item.function ?? "");
      // What an earlier function of that name left makes way.
      const isLeftOver = (item: Owned) =>
        own.includes(item) && !renamed.includes(item) && renamed.some((other) => other.function === item.function);
      if (renamed.length > 0) saving.push(list.replace(isLeftOver));
    }
    await Promise.all(saving);
  }

  async followIfOwner(document: vscode.TextDocument): Promise<void> {
    const uri = document.uri.toString();
    if (this.lists.some(({ items }) => items.some((item) => item.uri === uri))) await this.follow(document);
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners, this.moving).dispose();
  }

  private moved({ files }: vscode.FileRenameEvent): void {
    const moves = files.map(({ oldUri, newUri }) => ({ from: oldUri.path, to: newUri.path }));
    this.moving.fire(moves);
    for (const list of this.lists) {
      const replaced = new Set<Owned>();
      for (const item of list.items) {
        const uri = vscode.Uri.parse(item.uri);
        const path = pathAfter(moves, uri.path);
        if (path !== uri.path) item.uri = uri.with({ path }).toString();
        else if (moves.some(({ to }) => to === path)) replaced.add(item);
      }
      void list.replace((item) => replaced.has(item));
    }
  }
}

/** With the modules around them, as the server names a function. */
async function definitionsIn({ uri }: vscode.TextDocument): Promise<Definition[]> {
  const within = (prefix: string, symbols: vscode.DocumentSymbol[] = []): Definition[] =>
    symbols.flatMap(({ name, detail, children }) => [
      { name: prefix + name, detail },
      ...within(`${prefix}${name}.`, children),
    ]);
  const outline = vscode.commands.executeCommand<vscode.DocumentSymbol[]>("vscode.executeDocumentSymbolProvider", uri);
  return outline.then(within.bind(undefined, ""), () => []);
}
