// A command on a piece of code: what the user asks for, and what a result can be computed from again.

import * as vscode from "vscode";
import { toEditor, toProtocol } from "./places";
import type { Answer, Selection, SelectionCommand } from "./protocol";
import { LANGUAGES } from "./server";

export interface Job {
  readonly command: SelectionCommand;
  readonly document: vscode.TextDocument;
  argument: Selection;
}

/** The job for the active editor's selection, if that's in one of our languages. */
export function selectedJob(command: SelectionCommand, options: Partial<Selection> = {}): Job | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor || !LANGUAGES.includes(editor.document.languageId)) return undefined;
  const { document, selection } = editor;
  return {
    command,
    document,
    argument: { ...options, uri: document.uri.toString(), range: toProtocol(selection), version: document.version },
  };
}

/** The job that the server put into a lens or a code action. */
export async function offeredJob(command: SelectionCommand, offered: Selection): Promise<Job> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(offered.uri));
  return { command, document, argument: { version: document.version, ...offered, show: false } };
}

export function varied(job: Job, changes: Partial<Selection>, command = job.command): Job {
  return { command, document: job.document, argument: { ...job.argument, ...changes } };
}

/** The code that was evaluated. */
export function rangeOf({ argument }: Job, answer: Pick<Answer, "range">): vscode.Range {
  const range = answer.range ?? argument.range;
  return range ? toEditor(range) : new vscode.Range(0, 0, 0, 0);
}

/** The start of that code, on one line. */
export function titleOf(job: Job, answer: Answer): string {
  const code = (job.argument.expression ?? job.document.getText(rangeOf(job, answer))).replace(/\s+/g, " ");
  return code.replace(/^(.{80}).+/u, "$1…");
}

/** The expression of the `>>>` comment that this line is, if it is one. */
export function commentedRun(line: string): string | undefined {
  return /^\s*(?:--|;)\s*>>>(?!>)\s*(\S.*?)\s*$/.exec(line)?.[1];
}

/** Such a job takes its inputs from the comment, and not from those that are remembered. */
export function isInComment({ document, argument: { range } }: Job): boolean {
  const line = range?.start.line ?? Infinity;
  return line < document.lineCount && commentedRun(document.lineAt(line).text) !== undefined;
}
