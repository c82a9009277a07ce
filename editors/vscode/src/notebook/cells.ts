// Diagnostics, hover, completion, signatures and navigation in cells.

import * as vscode from "vscode";
import { LANGUAGES, type Server } from "../server";
import type { Findings, Place } from "./protocol";

export const NOTEBOOK = "jupyter-notebook";

/** A pause in typing, after which the cells are checked. */
const PAUSE_MS = 200;
const COMPLETED_AFTER = [".", '"', "/", "@"];

type Completing = vscode.CompletionItemProvider["provideCompletionItems"];

export class CellFeatures implements vscode.Disposable {
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("skald cells");
  private readonly checks = new Map<vscode.NotebookDocument, { timer: NodeJS.Timeout; marked: vscode.Uri[] }>();
  private readonly parts: { dispose(): unknown }[];

  constructor(private readonly server: Server) {
    const selector = LANGUAGES.map((language) => ({ language, notebookType: NOTEBOOK }));
    this.parts = [
      this.diagnostics,
      vscode.languages.registerHoverProvider(selector, { provideHover: this.hover.bind(this) }),
      vscode.languages.registerDefinitionProvider(selector, { provideDefinition: this.definition.bind(this) }),
      vscode.languages.registerCompletionItemProvider(
        selector,
        { provideCompletionItems: this.complete.bind(this) },
        ...COMPLETED_AFTER,
      ),
      vscode.languages.registerReferenceProvider(selector, { provideReferences: this.references.bind(this) }),
      vscode.languages.registerSignatureHelpProvider(
        selector,
        { provideSignatureHelp: this.signature.bind(this) },
        " ",
        "(",
      ),
      vscode.workspace.onDidOpenNotebookDocument(this.schedule.bind(this)),
      vscode.workspace.onDidCloseNotebookDocument(this.schedule.bind(this)),
      vscode.workspace.onDidChangeNotebookDocument(({ notebook, contentChanges, cellChanges }) => {
        // A run may have shown the types of some data.
        const matters = cellChanges.some(({ document, executionSummary }) => document ?? executionSummary);
        if (contentChanges.length > 0 || matters) this.schedule(notebook);
      }),
      // A change of a cell's language reopens its document.
      vscode.workspace.onDidOpenTextDocument((document) => {
        const [cell] = cellsBeside(document);
        if (cell) this.schedule(cell.notebook);
      }),
      server.onDidStart(() => {
        vscode.workspace.notebookDocuments.forEach(this.schedule.bind(this));
      }),
    ];
  }

  dispose(): void {
    for (const { timer } of this.checks.values()) clearTimeout(timer);
    vscode.Disposable.from(...this.parts).dispose();
  }

  private schedule(notebook: vscode.NotebookDocument): void {
    const { timer, marked = [] } = this.checks.get(notebook) ?? {};
    clearTimeout(timer);
    this.checks.set(notebook, { timer: setTimeout(() => void this.check(notebook), PAUSE_MS), marked });
  }

  private async check(notebook: vscode.NotebookDocument): Promise<void> {
    const [cells, check] = [notebook.isClosed ? [] : codeCells(notebook), this.checks.get(notebook)];
    const found = (await this.ask("diagnostics", cells)) ?? [];
    if (!check || this.checks.get(notebook) !== check) return;
    for (const uri of check.marked) this.diagnostics.delete(uri);
    check.marked = cells.map(({ document }) => document.uri);
    for (const [number, uri] of check.marked.entries()) {
      const own = found.filter(({ place }) => place.cell === number);
      const converted = own.map(({ place, message, code, isError }) => {
        const severity = vscode.DiagnosticSeverity[isError ? "Error" : "Warning"];
        return Object.assign(new vscode.Diagnostic(rangeOf(place), message, severity), { code, source: "skald" });
      });
      this.diagnostics.set(uri, converted);
    }
    if (notebook.isClosed) this.checks.delete(notebook);
  }

  private async hover(document: vscode.TextDocument, at: vscode.Position) {
    const found = await this.askAt("hover", document, at);
    return found && new vscode.Hover(new vscode.MarkdownString(found.markdown), rangeOf(found.place));
  }

  private async definition(document: vscode.TextDocument, at: vscode.Position) {
    const place = await this.askAt("definition", document, at);
    return locations(place ? [place] : [], document);
  }

  private async references(document: vscode.TextDocument, at: vscode.Position) {
    return locations((await this.askAt("references", document, at)) ?? [], document);
  }

  private async signature(document: vscode.TextDocument, at: vscode.Position) {
    const found = await this.askAt("signature", document, at);
    if (!found) return null;
    const signature = new vscode.SignatureInformation(found.label, new vscode.MarkdownString(found.markdown ?? ""));
    signature.parameters = found.parameters.map((span) => new vscode.ParameterInformation(span));
    return { signatures: [signature], activeSignature: 0, activeParameter: found.active };
  }

  private async complete(...[document, at, , { triggerCharacter }]: Parameters<Completing>) {
    const found = await this.askAt(triggerCharacter ? "suggestion" : "completion", document, at);
    const items = found?.items.map(({ place, label, text, type, kind }, rank) =>
      // LSP counts the kinds from one.
      Object.assign(new vscode.CompletionItem(label), {
        kind: kind - 1,
        insertText: text,
        detail: type,
        range: rangeOf(place),
        sortText: String(rank).padStart(4, "0"),
      }),
    );
    return new vscode.CompletionList(items, found?.isIncomplete);
  }

  private askAt<Kind extends keyof Findings>(kind: Kind, document: vscode.TextDocument, at: vscode.Position) {
    const cells = cellsBeside(document);
    const cell = cells.findIndex((cell) => cell.document === document);
    return this.ask(kind, cells, { cell, position: { line: at.line, character: at.character } });
  }

  /** Gives nothing while the server is down, which the status bar shows. */
  private async ask<Kind extends keyof Findings>(kind: Kind, cells: vscode.NotebookCell[], cursor = {}) {
    const [first] = cells;
    if (!first) return null;
    const found = this.server.notebook(first.notebook.uri, "analyze", {
      language: first.document.languageId,
      cells: cells.map(({ document }) => document.getText()),
      question: { kind, ...cursor },
    });
    return (await found.catch(() => null)) as Findings[Kind] | null;
  }
}

/** Those in the language of the first that skald knows. */
export function codeCells(notebook: vscode.NotebookDocument): vscode.NotebookCell[] {
  const cells = notebook.getCells().filter(({ document }) => LANGUAGES.includes(document.languageId));
  return cells.filter(({ document }) => document.languageId === cells[0]?.document.languageId);
}

/** The code cells of this one's notebook, or none if it isn't among them. */
function cellsBeside(own: vscode.TextDocument): vscode.NotebookCell[] {
  const all = vscode.workspace.notebookDocuments.map(codeCells);
  return all.find((cells) => cells.some(({ document }) => document === own)) ?? [];
}

function locations(places: Place[], asker: vscode.TextDocument): vscode.Location[] {
  const cells = cellsBeside(asker);
  return places.flatMap((place) => {
    const uri = place.uri ? vscode.Uri.parse(place.uri) : cells[place.cell ?? -1]?.document.uri;
    return uri ? [new vscode.Location(uri, rangeOf(place))] : [];
  });
}

function rangeOf({ range: { start, end } }: Place): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}
