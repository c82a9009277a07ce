// Results at the ends of lines. They follow their line through edits, and dim once their sources change.

import * as vscode from "vscode";
import type { Command, Response } from "./protocol";

export interface Result {
  command: Command;
  range: vscode.Range;
  /** Whether the user selected the code. It's then underlined, since its line holds more. */
  selected: boolean;
  response: Response;
  stale: boolean;
}

type Look = "fresh" | "failed" | "stale";

export class Results implements vscode.Disposable {
  /** For each document, its results by line. */
  private readonly shown = new Map<vscode.TextDocument, Map<number, Result>>();
  private readonly looks: Record<Look, vscode.TextEditorDecorationType> = {
    fresh: decoration("skald.resultForeground", "normal"),
    failed: decoration("editorError.foreground", "normal"),
    stale: decoration("disabledForeground", "italic"),
  };
  private readonly underline = vscode.window.createTextEditorDecorationType({
    borderColor: new vscode.ThemeColor("skald.resultForeground"),
    borderStyle: "dotted",
    borderWidth: "0 0 2px 0",
  });
  private readonly disk = vscode.workspace.createFileSystemWatcher("**/*.fut", true);
  private readonly listeners = [
    vscode.workspace.onDidChangeTextDocument(this.edited.bind(this)),
    vscode.workspace.onDidCloseTextDocument((document) => this.shown.delete(document)),
    vscode.window.onDidChangeVisibleTextEditors(this.draw.bind(this)),
    this.disk.onDidChange(this.changedOnDisk.bind(this)),
    this.disk.onDidDelete(this.changedOnDisk.bind(this)),
  ];

  show(document: vscode.TextDocument, result: Result): void {
    if (document.isClosed) return;
    const lines = this.shown.get(document) ?? new Map<number, Result>();
    this.shown.set(document, lines.set(result.range.end.line, result));
    this.draw();
  }

  clear(): void {
    this.shown.clear();
    this.draw();
  }

  dispose(): void {
    for (const item of [...this.listeners, this.disk, this.underline, ...Object.values(this.looks)]) item.dispose();
  }

  private edited({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (contentChanges.length === 0) return;
    const lines = this.shown.get(document);
    if (lines) this.shown.set(document, contentChanges.reduce(follow, lines));
    this.outdate(document.uri);
  }

  /** An open document's changes arrive as edits, and saving it changes no result. */
  private changedOnDisk(uri: vscode.Uri): void {
    if (!vscode.workspace.textDocuments.some((open) => same(open.uri, uri))) this.outdate(uri);
  }

  private outdate(changed: vscode.Uri): void {
    for (const [document, lines] of this.shown) {
      for (const result of lines.values()) {
        const sources = (result.response.sources ?? []).map((source) => vscode.Uri.parse(source));
        result.stale ||= [document.uri, ...sources].some((source) => same(source, changed));
      }
    }
    this.draw();
  }

  private draw(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const results = [...(this.shown.get(document) ?? [])].filter(([line]) => line < document.lineCount);
      for (const [look, type] of Object.entries(this.looks)) {
        const matching = results.filter(([, result]) => lookOf(result) === look);
        editor.setDecorations(type, matching.map(([line, result]) => beside(document, line, result)));
      }
      const underlined = results.filter(([, { selected, stale }]) => selected && !stale);
      editor.setDecorations(this.underline, underlined.map(([, { range }]) => range));
    }
  }
}

/** Moves results with their lines, and drops those whose line is deleted. */
function follow(lines: Map<number, Result>, change: vscode.TextDocumentContentChangeEvent): Map<number, Result> {
  const { start, end } = change.range;
  const growth = change.text.split("\n").length - 1 - (end.line - start.line);
  const moved = new Map<number, Result>();
  for (const [line, result] of lines) {
    const lineStart = new vscode.Position(line, 0);
    if (end.isBeforeOrEqual(lineStart) || (line === end.line && line > start.line)) moved.set(line + growth, result);
    else if (line === end.line || lineStart.isBefore(start)) moved.set(line, result);
  }
  return moved;
}

function beside(document: vscode.TextDocument, line: number, result: Result): vscode.DecorationOptions {
  const { end } = document.lineAt(line).range;
  const { status, summary, text, type } = result.response;
  const mark = status !== "ok" ? "✗" : result.command === "skald.differentiate" ? "∇" : "=";
  const hoverMessage = new vscode.MarkdownString();
  if (result.stale) hoverMessage.appendText("The source has changed since this result.");
  if (type) hoverMessage.appendCodeblock(type, document.languageId);
  hoverMessage.appendCodeblock(text, status === "ok" ? document.languageId : "text");
  return { range: new vscode.Range(end, end), hoverMessage, renderOptions: { after: { contentText: `${mark} ${summary}` } } };
}

function lookOf({ stale, response }: Result): Look {
  return stale ? "stale" : response.status === "ok" ? "fresh" : "failed";
}

function decoration(colour: string, fontStyle: string): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor(colour), fontStyle, margin: "0 0 0 2em" },
  });
}

function same(a: vscode.Uri, b: vscode.Uri): boolean {
  return a.toString() === b.toString();
}
