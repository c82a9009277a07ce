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
