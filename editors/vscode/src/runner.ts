// Work that the user waits for: it shows progress, can be cancelled, and reports a failed request.

import * as vscode from "vscode";
import type { Commands } from "./protocol";
import type { Server } from "./server";
import { complain, messageOf } from "./text";

/** Work that ends sooner than this shows no notification. */
const PROGRESS_DELAY_MS = 600;

export class Runner {
  private readonly running = new Set<vscode.CancellationTokenSource>();

  constructor(private readonly server: Server) {}

  /** Gives nothing if the request fails or is cancelled, by the user or through `token`. */
  async run<Name extends keyof Commands>(
    title: string,
    command: Name,
    argument: Commands[Name][0],
    token?: vscode.CancellationToken,
  ): Promise<Commands[Name][1] | undefined> {
    const source = new vscode.CancellationTokenSource();
    const link = token?.onCancellationRequested(source.cancel.bind(source));
    const work = this.server.execute(command, argument, source.token).catch((error: unknown) => {
      if (!source.token.isCancellationRequested) complain(messageOf(error));
      return undefined;
    });
    const timer = setTimeout(() => void showProgress(title, work, source), PROGRESS_DELAY_MS);
    this.running.add(source);
    this.announce();
    const answer = await work;
    clearTimeout(timer);
    this.running.delete(source);
    this.announce();
    link?.dispose();
    source.dispose();
    return answer;
  }

  cancel(): void {
    for (const source of this.running) source.cancel();
  }

  private announce(): void {
    void vscode.commands.executeCommand("setContext", "skald.running", this.running.size > 0);
  }
}

function showProgress(title: string, work: Promise<unknown>, source: vscode.CancellationTokenSource) {
  const options = { location: vscode.ProgressLocation.Notification, title: `skald: ${title}`, cancellable: true };
  return vscode.window.withProgress(options, (_progress, token) => {
    token.onCancellationRequested(source.cancel.bind(source));
    return work;
  });
}
