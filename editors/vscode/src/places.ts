// Ranges and documents, between the protocol's terms and the editor's.

import * as vscode from "vscode";
import type { Location, Range } from "vscode-languageclient";

export function toEditor({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export function toProtocol({ start, end }: vscode.Range): Range {
  return { start: { line: start.line, character: start.character }, end: { line: end.line, character: end.character } };
}

export function toLocation({ uri, range }: Location): vscode.Location {
  return new vscode.Location(vscode.Uri.parse(uri), toEditor(range));
}

/** The editor's spelling of a URI, which the server may escape differently. */
export function canonical(uri: string): string {
  return vscode.Uri.parse(uri).toString();
}

export function openDocument(uri: string): vscode.TextDocument | undefined {
  const wanted = canonical(uri);
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === wanted);
}

export function editorsOf(uri: vscode.Uri): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter(({ document }) => document.uri.toString() === uri.toString());
}

/** Where a range is after an edit. It takes in what replaces a part of it. */
export function moved(range: vscode.Range, { range: old, text }: vscode.TextDocumentContentChangeEvent): vscode.Range {
  const lines = text.split("\n");
  const column = (lines.length > 1 ? 0 : old.start.character) + (lines.at(-1) ?? "").length;
  const end = new vscode.Position(old.start.line + lines.length - 1, column);
  const shifted = (place: vscode.Position) =>
    place.translate(end.line - old.end.line, place.line === old.end.line ? end.character - old.end.character : 0);
  if (old.end.isBeforeOrEqual(range.start)) return new vscode.Range(shifted(range.start), shifted(range.end));
  if (old.start.isAfterOrEqual(range.end)) return range;
  if (range.isEmpty) return new vscode.Range(old.start, old.start);
  const start = old.start.isBefore(range.start) ? old.start : range.start;
  return new vscode.Range(start, old.end.isBefore(range.end) ? shifted(range.end) : end);
}
