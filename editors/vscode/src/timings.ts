// What Benchmark and Profile remember of a function: the size of its generated inputs, and its last time.

import * as vscode from "vscode";
import { type Job, rangeOf, varied } from "./job";
import type { Owners } from "./owners";
import type { Answer, Timing } from "./protocol";
import type { Runner } from "./runner";
import type { Stored } from "./stored";

/** What the user chose for one function. Without a size, the server chooses. */
interface Chosen {
  uri: string;
  function: string;
  size?: number;
}

const LARGEST_SIZE = 2 ** 31 - 1;

export class Timings {
  private readonly chosen: Stored<Chosen>;
  /** By what was timed. Another day's times may be another machine's, so these aren't stored. */
  private readonly last = new Map<string, Timing>();

  constructor(
    private readonly runner: Runner,
    owners: Owners,
  ) {
    this.chosen = owners.list("skald.sizes");
  }

  /**
   * `job` with its size, and the time to compare with. It asks for the size if that matters and
   * none is remembered, or if told to. Gives nothing if the user cancels.
   */
  async prepare(job: Job, asksAgain: boolean): Promise<Job | undefined> {
    const { command, argument } = job;
    const found = await this.runner.run("Finding the inputs", "skald.inputs", { ...argument, command });
    if (!found) return undefined;
    const owner = { uri: job.document.uri.toString(), function: found.function ?? "" };
    const isOwn = (item: Chosen) => item.uri === owner.uri && item.function === owner.function;
    const isSizable = !argument.ask && Boolean(found.inputs?.some(({ sizable }) => sizable));
    let choice = isSizable ? this.chosen.items.find(isOwn) : undefined;
    if (isSizable && (asksAgain || !choice)) {
      const text = await askForSize(choice?.size);
      if (text === undefined) return undefined;
      choice = { ...owner, size: sizeIn(text) };
      await this.chosen.replace(isOwn, choice);
    }
    const sized = varied(job, { size: choice?.size });
    return varied(sized, { previous: this.last.get(subjectOf(sized, found)) });
  }

  record(job: Job, answer: Answer): void {
    const { runs, median, low, high, interval } = answer;
    if (runs && interval && median !== undefined && low !== undefined && high !== undefined)
      this.last.set(subjectOf(job, answer), { runs, median, low, high, interval });
  }
}

/**
 * The same for two runs whose times can be compared, though the code was edited between them. Code in
 * a function is known by its first two words, such as `let` and the name that it binds.
 */
function subjectOf(job: Job, answer: Answer): string {
  const { uri, gradient = false, size, bindings = {} } = job.argument;
  const start = /^\S*(\s+[\w']+)?/.exec(job.document.getText(rangeOf(job, answer)))?.[0];
  const given = answer.inputs?.filter(({ source }) => source !== "generated").map(({ name, text }) => [name, text]);
  return JSON.stringify([uri, answer.function, start, gradient, size, bindings, given]);
}

function askForSize(last: number | undefined): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: "Size of the generated inputs",
    prompt: "The length of each axis or, with no array, the value of each i64. It is remembered for this function.",
    placeHolder: "Such as 1000 or 1e6. Leave empty for arrays of about 260,000 elements",
    value: last?.toString(),
    ignoreFocusOut: true,
    validateInput: (text) => (!text.trim() || sizeIn(text) ? undefined : `A whole number from 1 to ${LARGEST_SIZE}.`),
  });
}

function sizeIn(text: string): number | undefined {
  const size = Number(text.replaceAll("_", ""));
  return Number.isInteger(size) && size >= 1 && size <= LARGEST_SIZE ? size : undefined;
}
