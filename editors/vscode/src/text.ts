// Keeps users' text as text where VS Code would read markup in it.

import * as vscode from "vscode";
import { MessageType, type ShowMessageParams } from "vscode-languageclient/node";

/** Notifications, prompts and quick picks turn `[text](target)` into a link, and `$(name)` into an icon. */
export function inert(text: string): string {
  return text.replaceAll("](", "]\u200b(").replaceAll("$(", "$\u200b(");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function complain(message: string): void {
  void vscode.window.showErrorMessage(`skald: ${inert(message)}`);
}

/** Shows a message from the server, which may quote a setting or a file. */
export function relay({ type, message }: ShowMessageParams): void {
  if (type === MessageType.Error) void vscode.window.showErrorMessage(inert(message));
  else if (type === MessageType.Warning) void vscode.window.showWarningMessage(inert(message));
  else void vscode.window.showInformationMessage(inert(message));
}

export function rethrowInert(error: unknown): never {
  if (error instanceof Error) error.message = inert(error.message);
  throw error;
}

/** A Markdown code block, whose fence is longer than any in `text`. */
export function fenced(text: string, language = "text"): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `\n${fence}${language}\n${text}\n${fence}\n`;
}
