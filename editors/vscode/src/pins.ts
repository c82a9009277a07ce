// Pins as they are stored. One whose code is closed or gone waits here until that code is there again.

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { type Anchor, anchorOf, type Candidate, candidatesFor } from "./anchors";
import type { Inputs } from "./inputs";
import type { Job } from "./job";
import type { Owned, Owners } from "./owners";
import { toEditor, toProtocol } from "./places";
import type { Answer, Selection, SelectionCommand } from "./protocol";
import type { Server } from "./server";
import type { Stored } from "./stored";

/** A watch as the inspector follows it. It stays the same object through edits, new inputs and restarts. */
export interface Watched {
  /** Its range is kept current. */
  job: Job;
  answer?: Answer;
  /** Tells one run's answer from the next. */
  run?: string;
  /** Whether it's a pin that waits for its code. */
  isLost?: boolean;
}

interface Pin extends Owned {
  command: SelectionCommand;
  /** Without the place, and without the inputs, which are remembered for the function. */
  options: Partial<Selection>;
  anchor: Anchor;
}

const MOST_PINS = 200;

export class Pins {
  private readonly stored: Stored<Pin>;
  private readonly records = new Map<Watched, Pin>();

  constructor(
    private readonly server: Server,
    private readonly inputs: Inputs,
    private readonly owners: Owners,
  ) {
    this.stored = owners.list("skald.pins", MOST_PINS);
  }

  functionOf(watched: Watched): string {
    return this.records.get(watched)?.function ?? "";
  }

  /** Stores a pin at its job's range, and gives the others of the same thing, which it replaces. */
  note(watched: Watched, name?: string): Watched[] {
    const { command, document, argument } = watched.job;
    if (!argument.range) return [];
    const { start, end } = toEditor(argument.range);
    const anchor = anchorOf(document.getText(), document.offsetAt(start), document.offsetAt(end));
    const placed = ["uri", "range", "version", "bindings"];
    const options = Object.fromEntries(Object.entries(argument).filter(([key]) => !placed.includes(key)));
    const old = this.records.get(watched);
    const pin = { uri: document.uri.toString(), function: name ?? old?.function, command, options, anchor };
    if (isDeepStrictEqual(old, pin)) return [];
    const isSame = (other: Pin) =>
      other.uri === pin.uri && other.command === command && isDeepStrictEqual(other.anchor, anchor);
    const others = [...this.records].filter(([other, record]) => other !== watched && isSame(record));
    this.records.set(watched, pin);
    void this.stored.replace((other) => other === old || isSame(other), pin);
    return others.map(([other]) => other);
  }

  forget(watched: Watched): void {
    const pin = this.records.get(watched);
    this.records.delete(watched);
    void this.stored.replace((other) => other === pin);
  }

  /** Gives those that the inspector may know of. */
  forgetAll({ uri }: vscode.TextDocument): Watched[] {
    const isOwn = (pin: Pin) => pin.uri === uri.toString();
    const own = [...this.records].filter(([, pin]) => isOwn(pin)).map(([watched]) => watched);
    for (const watched of own) this.records.delete(watched);
    void this.stored.replace(isOwn);
    return own;
  }

  /** Gives each waiting pin of the document whose code is there a job for that code, and then starts it. */
  async revive(
    document: vscode.TextDocument,
    isRunning: (watched: Watched) => boolean,
    start: (watched: Watched) => Promise<unknown>,
  ): Promise<void> {
    await this.owners.followIfOwner(document);
    for (const pin of this.stored.items.filter(({ uri }) => uri === document.uri.toString())) {
      const known = () => [...this.records].find(([, record]) => record === pin)?.[0];
      // The user may pin and unpin while the server is being asked.
      const isWaiting = (watched = known()) => this.stored.items.includes(pin) && !(watched && isRunning(watched));
      const located = isWaiting() && (await this.locate(pin, document));
      const job = located && (await this.inputs.recall(located));
      if (!job || !isWaiting()) continue;
      const watched = Object.assign(known() ?? {}, { job });
      this.records.set(watched, pin);
      await start(watched);
    }
  }

  private async locate(pin: Pin, document: vscode.TextDocument): Promise<Job | undefined> {
    const [{ command, options, uri }, { version }] = [pin, document];
    const jobAt = ({ start, end }: Candidate): Job => {
      const range = toProtocol(new vscode.Range(document.positionAt(start), document.positionAt(end)));
      return { command, document, argument: { ...options, uri, range, version } };
    };
    // Code that is being typed passes through many likenesses.
    const candidates = candidatesFor(pin.anchor, document.getText()).filter(
      ({ isExact }) => isExact || !document.isDirty,
    );
    for (const job of candidates.map(jobAt)) {
      const found = await this.server.execute("skald.inputs", { ...job.argument, command });
      if (found.range && found.function === (pin.function ?? found.function)) return job;
    }
    return undefined;
  }
}
