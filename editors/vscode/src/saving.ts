// Asks where and how to save an inspected value. The server writes the file.

import * as vscode from "vscode";
import type { Format } from "./protocol";
import type { Runner } from "./runner";
import { complain, inert } from "./text";

const FORMATS: (vscode.QuickPickItem & { format: Format; ending: string })[] = [
  { label: "NumPy", description: ".npy, for one array", format: "npy", ending: "npy" },
  { label: "NumPy archive", description: ".npz, for a record or a tuple", format: "npz", ending: "npz" },
  { label: "CSV", description: "for a spreadsheet", format: "csv", ending: "csv" },
  { label: "TSV", description: "with tabs between the cells", format: "tsv", ending: "tsv" },
  { label: "Text matrix", description: "for numpy.loadtxt", format: "text", ending: "txt" },
  { label: "PNG", description: "for a picture", format: "png", ending: "png" },
  { label: "Futhark data", description: "as text", format: "futhark", ending: "in" },
  { label: "Futhark data", description: "binary", format: "futhark-binary", ending: "in" },
];

export async function saveValue(
  runner: Runner,
  value: { handle: string; path: number[] },
  source: vscode.Uri | undefined,
): Promise<void> {
  const choice = await vscode.window.showQuickPick(FORMATS, { title: "Save as" });
  if (!choice) return;
  const folder =
    source?.scheme === "file" ? vscode.Uri.joinPath(source, "..") : vscode.workspace.workspaceFolders?.[0]?.uri;
  const file = await vscode.window.showSaveDialog({
    defaultUri: folder && vscode.Uri.joinPath(folder, `value.${choice.ending}`),
  });
  if (!file) return;
  const reply = await runner.run("Saving", "skald.save", { ...value, file: file.fsPath, format: choice.format });
  if (reply?.status === "ok") void vscode.window.showInformationMessage(`skald: ${inert(reply.text)}`);
  else if (reply) complain(reply.text);
}
