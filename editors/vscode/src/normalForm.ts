// Show Normal Form: the rewritten IR as a read-only document, linked both ways to its source.

import { posix } from "node:path";
import * as vscode from "vscode";
import type { Job } from "./job";
import type { Origin, Origins } from "./origins";
import { editorsOf, toLocation } from "./places";
import type { Answer } from "./protocol";
import { inert } from "./text";

const SCHEME = "skald-ir";
const RENEW = "skald.renewNormalForm";

interface Form {
  uri: vscode.Uri;
  text: string;
  origin: Origin;
  run: (job: Job) => unknown;
  /** Emptied once it's stale, since the places would be wrong. */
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
  private readonly faded = vscode.window.createTextEditorDecorationType({ opacity: "0.5" });
  private readonly remarked = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.remarked.event;
  private readonly listeners = [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.languages.registerDefinitionProvider({ scheme: SCHEME }, this),
    vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this),
    vscode.commands.registerCommand(RENEW, this.renew.bind(this)),
    vscode.window.onDidChangeVisibleTextEditors(this.markStale.bind(this)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.forms.delete(uri.toString())),
    vscode.window.onDidChangeTextEditorSelection(this.highlight.bind(this)),
  ];

  constructor(origins: Origins) {
    this.listeners.push(origins.onDidChange(this.markStale.bind(this)));
  }

  /** `run` shows the form of a job, should the user ask for this one again. */
  async show(
    { document, argument }: Job,
    { text, links = [], loops = [], function: name }: Answer,
    origin: Origin,
    run: Form["run"],
  ): Promise<void> {
    const title = `${name ?? posix.basename(document.uri.path)}${argument.gradient ? " (gradient)" : ""}`.replaceAll(
      "/",
      "∕",
    );
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${title}.skald-ir`, query: document.uri.toString() });
    this.forms.set(uri.toString(), {
      uri,
      text,
      loops,
      origin,
      run,
      links: links.map(({ line, location }) => ({ line, source: toLocation(location) })),
    });
    this.changed.fire(uri);
    await vscode.window.showTextDocument(uri, {
      viewColumn: editorsOf(uri)[0]?.viewColumn ?? vscode.ViewColumn.Beside,
      preserveFocus: true,
    });
    this.markStale();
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
    const { loops = [], origin } = this.forms.get(uri.toString()) ?? {};
    const lens = (line: number, command: vscode.Command) =>
      new vscode.CodeLens(new vscode.Range(line, 0, line, 0), command);
    const renew = { title: "$(warning) Out of date: show it again", command: RENEW, arguments: [uri.toString()] };
    const remarks = loops.map(({ line, text }) => lens(line, { title: inert(text), tooltip: text, command: "" }));
    return origin?.stale ? [lens(0, renew), ...remarks] : remarks;
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners, this.changed, this.linked, this.faded, this.remarked).dispose();
  }

  private async renew(key: string): Promise<void> {
    const form = this.forms.get(key);
    const job = await form?.origin.again();
    if (job) await form?.run(job);
  }

  private markStale(): void {
    for (const form of this.forms.values()) {
      if (form.origin.stale) form.links = [];
      const all = new vscode.Range(0, 0, Number.MAX_SAFE_INTEGER, 0);
      for (const editor of editorsOf(form.uri))
        editor.setDecorations(this.faded, form.origin.stale ? [editor.document.validateRange(all)] : []);
    }
    this.remarked.fire();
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
