// Takes out each closing bracket that the editor added once the user has typed their own.

import * as vscode from "vscode";
import { Closers, type Stretch } from "./closers";
import { LANGUAGES } from "./server";

export function removeSurplusClosers(): vscode.Disposable {
  const tracked = new WeakMap<vscode.TextDocument, Closers>();
  return vscode.workspace.onDidChangeTextDocument(({ document, contentChanges, reason }) => {
    if (!LANGUAGES.includes(document.languageId) || contentChanges.length === 0) return;
    const editor = vscode.window.activeTextEditor;
    if (editor?.document !== document || editor.selections.length > 1 || reason !== undefined) {
      tracked.delete(document);
      return;
    }
    const closers = tracked.get(document) ?? new Closers();
    tracked.set(document, closers);
    const rangeOf = ({ start, end }: Stretch) => new vscode.Range(document.positionAt(start), document.positionAt(end));
    for (const change of contentChanges) closers.changed(change, (stretch) => document.getText(rangeOf(stretch)));
    if (closers.surplus.length === 0) return;
    // The editor refuses this if another key has come meanwhile, and that key's change then tries again.
    const remove = (edit: vscode.TextEditorEdit) => {
      for (const stretch of closers.surplus) edit.delete(rangeOf(stretch));
    };
    void editor.edit(remove, { undoStopBefore: false, undoStopAfter: false });
  });
}
