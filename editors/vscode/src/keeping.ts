// Keep Result As: gives a result a name that inputs and typed expressions can use.

import * as vscode from "vscode";
import type { Answer } from "./protocol";
import type { Runner } from "./runner";
import { complain, inert } from "./text";

const SHOWN_MS = 5000;

/** Asks for the name first, so that nobody has to wait for a slow result. A refused name is asked for again. */
export async function keepResult(runner: Runner, result: () => Promise<Answer | undefined>): Promise<void> {
  let name = await askForName("Inputs and Evaluate Expression can then use this name, in this file");
  const answer = name ? await result() : undefined;
  if (answer?.status !== "ok") return;
  const { handle } = answer;
  if (!handle) {
    complain("there is no value to keep");
    return;
  }
  while (name) {
    const kept = await runner.run("Keeping", "skald.keep", { handle, name });
    if (kept?.status === "ok") vscode.window.setStatusBarMessage(inert(`skald: ${kept.summary}`), SHOWN_MS);
    if (!kept || kept.status === "ok") return;
    name = await askForName(kept.summary, name);
  }
}

async function askForName(prompt: string, value?: string): Promise<string | undefined> {
  const name = await vscode.window.showInputBox({ title: "Keep Result As", prompt: inert(prompt), value });
  return name?.trim();
}
