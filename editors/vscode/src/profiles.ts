// Profile: a tint and a figure beside each line, and a table by function beside the source.

import { posix } from "node:path";
import * as vscode from "vscode";
import type { Job } from "./job";
import type { Mark } from "./marks";
import { editorsOf, toLocation } from "./places";
import type { Answer, ProfiledFunction, ProfiledLine } from "./protocol";
import { fenced } from "./text";

const SCHEME = "skald-profile";
/** A line or a function with less than this in all isn't shown. */
const LEAST_SHARE = 0.005;

interface Table {
  rows: Row[];
  /** Whether the rows' places are still where they were. */
  current: boolean;
}

interface Row {
  text: string;
  /** The definition of the function that it names. */
  target?: vscode.Location;
}

export function profileMarks({ lines = [] }: Answer): Mark[] {
  return lines.filter(({ total }) => total >= LEAST_SHARE).map(lineMark);
}

function lineMark({ location, own, total, backward, remarks }: ProfiledLine): Mark {
  const figures = `${percent(own)} own, ${percent(total)} total`;
  return {
    location: toLocation(location),
    text: backward >= LEAST_SHARE ? `${figures}, ${percent(backward)} backward` : figures,
    tone: own >= LEAST_SHARE ? "value" : "note",
    heat: own,
    underlined: false,
    hover: `Of the time, ${percent(own)} is this line's own, and ${percent(total)} with the functions that it calls.${remarks.length ? fenced(remarks.join("\n")) : ""}`,
    actions: [],
  };
}

/** The tables, as read-only documents in which each function's name links to it. */
export class Profiles implements vscode.TextDocumentContentProvider, vscode.DefinitionProvider, vscode.Disposable {
  private readonly tables = new Map<string, Table>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly listeners = [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.languages.registerDefinitionProvider({ scheme: SCHEME }, this),
    vscode.workspace.onDidChangeTextDocument(this.edited.bind(this)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.tables.delete(uri.toString())),
  ];

  async show({ document, argument }: Job, { summary, functions = [] }: Answer): Promise<void> {
    const path = `/Profile of ${posix.basename(document.uri.path)}.txt`;
    const uri = vscode.Uri.from({ scheme: SCHEME, path, query: document.uri.toString() });
    const shown = functions.filter(({ total }) => total >= LEAST_SHARE);
    const heading = [summary, "", "   own   total  function"].map((text) => ({ text }));
    const rows = [...heading, ...shown.flatMap((it) => rowsOf(it, functions))];
    this.tables.set(uri.toString(), { rows, current: document.version === argument.version });
    this.changed.fire(uri);
    await vscode.window.showTextDocument(uri, {
      viewColumn: editorsOf(uri)[0]?.viewColumn ?? vscode.ViewColumn.Beside,
      preserveFocus: true,
    });
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    const rows = this.tables.get(uri.toString())?.rows;
    return rows?.map(({ text }) => text).join("\n") ?? "Run skald: Profile again.";
  }

  provideDefinition({ uri }: vscode.TextDocument, { line }: vscode.Position): vscode.Location | undefined {
    const table = this.tables.get(uri.toString());
    return table?.current ? table.rows[line]?.target : undefined;
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners, this.changed).dispose();
  }

  private edited({ document: { uri }, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (contentChanges.length === 0) return;
    for (const table of this.tables.values()) {
      table.current &&= !table.rows.some(({ target }) => target?.uri.toString() === uri.toString());
    }
  }
}

function rowsOf({ name, location, own, total, callers }: ProfiledFunction, all: ProfiledFunction[]): Row[] {
  const column = (share: number) => percent(share).padStart(6);
  const callerRows = callers
    .filter((caller) => caller.total >= LEAST_SHARE)
    .map((caller) => {
      const found = all.find((it) => it.name === caller.name);
      return {
        text: `        ${column(caller.total)}    from ${caller.name}`,
        target: found && toLocation(found.location),
      };
    });
  return [{ text: `${column(own)}  ${column(total)}  ${name}`, target: toLocation(location) }, ...callerRows];
}

function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}
