// Show Normal Form: the rewritten IR as a read-only document, linked both ways to its source.

import { posix } from "node:path";
import * as vscode from "vscode";
import type { Job } from "./job";
import { editorsOf, toLocation } from "./places";
import type { Answer } from "./protocol";
import { inert } from "./text";

const SCHEME = "skald-ir";

interface Form {
  uri: vscode.Uri;
  text: string;
  /** Emptied when a source changes, since the places would be wrong. */
  links: { line: number; source: vscode.Location }[];
  loops: { line: number; text: string }[];
}

export class NormalForms
  implements vscode.TextDocumentContentProvider, vscode.DefinitionProvider, vscode.CodeLensProvider, vscode.Disposable
{
  private readonly forms = new Map<string, Form>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly linked = vscode.window.createTextEditorDecorationType({
    backgroundColor: new vscode.ThemeColor("editor.findMatchHighlightBackground"),
  });
  private readonly remarked = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.remarked.event;
  private readonly listeners = [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.languages.registerDefinitionProvider({ scheme: SCHEME }, this),
    vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this),
    vscode.workspace.onDidChangeTextDocument(this.edited.bind(this)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.forms.delete(uri.toString())),
    vscode.window.onDidChangeTextEditorSelection(this.highlight.bind(this)),
  ];

  async show({ document, argument }: Job, { text, links = [], loops = [], function: name }: Answer): Promise<void> {
    const title = `${name ?? posix.basename(document.uri.path)}${argument.gradient ? " (gradient)" : ""}`.replaceAll(
      "/",
      "∕",
    );
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${title}.skald-ir`, query: document.uri.toString() });
    const current = document.version === argument.version ? links : [];
    this.forms.set(uri.toString(), {
      uri,
      text,
      loops,
      links: current.map(({ line, location }) => ({ line, source: toLocation(location) })),
    });
    this.changed.fire(uri);
    await vscode.window.showTextDocument(uri, {
      viewColumn: editorsOf(uri)[0]?.viewColumn ?? vscode.ViewColumn.Beside,
      preserveFocus: true,
    });
    this.remarked.fire();
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.forms.get(uri.toString())?.text ?? "# Run skald: Show Normal Form again.";
  }

  provideDefinition({ uri }: vscode.TextDocument, { line }: vscode.Position): vscode.Location[] {
    return (this.forms.get(uri.toString())?.links ?? [])
      .filter((link) => link.line === line)
      .map(({ source }) => source);
  }

  /** What became of each loop stands above it, where a narrow editor still shows it. */
  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    return (this.forms.get(uri.toString())?.loops ?? []).map(
      ({ line, text }) =>
        new vscode.CodeLens(new vscode.Range(line, 0, line, 0), { title: inert(text), tooltip: text, command: "" }),
    );
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners, this.changed, this.linked, this.remarked).dispose();
  }

  private edited({ document: { uri }, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (contentChanges.length === 0) return;
    for (const form of this.forms.values()) {
      if (form.links.some(({ source }) => source.uri.toString() === uri.toString())) form.links = [];
    }
  }

  /** Lights up the source of the line under the cursor, or the lines that the code under the cursor became. */
  private highlight({ textEditor: { document, selection } }: vscode.TextEditorSelectionChangeEvent): void {
    if (this.forms.size === 0 || document.uri.scheme === "output") return;
    const places =
      document.uri.scheme === SCHEME
        ? this.provideDefinition(document, selection.active)
        : this.linesFrom(document.uri, selection.active);
    for (const editor of vscode.window.visibleTextEditors) {
      const ranges = places
        .filter(({ uri }) => uri.toString() === editor.document.uri.toString())
        .map(({ range }) => range);
      editor.setDecorations(this.linked, ranges);
      if (ranges[0]) editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  private linesFrom(uri: vscode.Uri, cursor: vscode.Position): vscode.Location[] {
    return [...this.forms.values()].flatMap((form) => {
      const around = form.links.filter(
        ({ source }) => source.uri.toString() === uri.toString() && source.range.contains(cursor),
      );
      const innermost = around.reduce(
        (inner, { source }) => (inner && !inner.contains(source.range) ? inner : source.range),
        around[0]?.source.range,
      );
      const lines = around.filter(({ source }) => innermost?.isEqual(source.range));
      return lines.map(
        ({ line }) => new vscode.Location(form.uri, new vscode.Range(line, 0, line, Number.MAX_SAFE_INTEGER)),
      );
    });
  }
}
