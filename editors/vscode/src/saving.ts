// Asks where and how to save an inspected value, which the server writes, or a picture of it.

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import type { Format } from "./protocol";
import type { Runner } from "./runner";
import { complain, inert, messageOf } from "./text";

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
  const file = await askWhere(`value.${choice.ending}`, source);
  if (!file) return;
  const write = async (path: string) => {
    const reply = await runner.run("Saving", "skald.save", { ...value, file: path, format: choice.format });
    if (reply && reply.status !== "ok") throw new Error(reply.text);
    return Boolean(reply);
  };
  try {
    const isSaved = await (file.scheme === "file" ? write(file.fsPath) : writeElsewhere(file, write));
    if (isSaved) void vscode.window.showInformationMessage(`skald: saved ${inert(file.fsPath)}`);
  } catch (error) {
    complain(messageOf(error));
  }
}

/** `png` is in Base64. */
export async function savePicture(png: string, source: vscode.Uri | undefined): Promise<void> {
  const file = await askWhere("plot.png", source);
  if (!file) return;
  try {
    await vscode.workspace.fs.writeFile(file, Buffer.from(png, "base64"));
    void vscode.window.showInformationMessage(`skald: saved ${inert(file.fsPath)}`);
  } catch (error) {
    complain(messageOf(error));
  }
}

function askWhere(name: string, source: vscode.Uri | undefined): Thenable<vscode.Uri | undefined> {
  const folder =
    source?.scheme === "file" ? vscode.Uri.joinPath(source, "..") : vscode.workspace.workspaceFolders?.[0]?.uri;
  return vscode.window.showSaveDialog({ defaultUri: folder && vscode.Uri.joinPath(folder, name) });
}

/** In a remote window, the user may choose a file on their own machine, which only the editor can reach. */
async function writeElsewhere(file: vscode.Uri, write: (path: string) => Promise<boolean>): Promise<boolean> {
  const folder = await mkdtemp(join(tmpdir(), "skald-save-"));
  try {
    const draft = join(folder, "value");
    const isWritten = await write(draft);
    if (isWritten) await vscode.workspace.fs.copy(vscode.Uri.file(draft), file, { overwrite: true });
    return isWritten;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
