// Evaluate During: the run in which a function's selections get their values, and the way through its visits.

import * as vscode from "vscode";
import { commentedRun, isInComment, type Job, varied } from "./job";
import type { Owners } from "./owners";
import type { Answer } from "./protocol";
import type { Runner } from "./runner";
import type { Stored } from "./stored";
import { inert } from "./text";

interface Chosen {
  uri: string;
  function: string;
  during: string;
}

interface Item extends vscode.QuickPickItem {
  /** Absent for the row that chooses no run. */
  during?: string;
}

export class Runs {
  private readonly chosen: Stored<Chosen>;

  constructor(
    private readonly runner: Runner,
    owners: Owners,
  ) {
    this.chosen = owners.list("skald.runs");
  }

  /** `job` with the run that is remembered for its function, unless it has a run or inputs already. */
  async recall(job: Job): Promise<Job> {
    const { uri, during, bindings = {} } = job.argument;
    const own = this.chosen.items.filter((item) => item.uri === uri);
    if (during !== undefined || Object.keys(bindings).length > 0 || own.length === 0 || isInComment(job)) return job;
    const name = (await this.runner.run("Finding inputs", "skald.inputs", job.argument))?.function ?? "";
    return varied(job, { during: own.find((item) => item.function === name)?.during });
  }

  /** Gives nothing if the user dismisses the prompt. */
  async ask(job: Job): Promise<Job | undefined> {
    const { uri } = job.argument;
    const found = await this.runner.run("Finding inputs", "skald.inputs", job.argument);
    const [name, earlier] = [found?.function ?? "", this.chosen.items.filter((item) => item.uri === uri)];
    const own = earlier.find((item) => item.function === name);
    const likeliestFirst = [own?.during, found?.during, ...commentedRuns(job), ...earlier.map(({ during }) => during)];
    const picked = await pick([...new Set(likeliestFirst)].filter((during) => during !== undefined));
    if (!picked) return undefined;
    const { during } = picked;
    const added = during === undefined ? [] : [{ uri, function: name, during }];
    await this.chosen.replace((item) => item.uri === uri && item.function === name, ...added);
    return varied(job, { during });
  }

  async forget({ uri }: vscode.TextDocument): Promise<void> {
    await this.chosen.replace((item) => item.uri === uri.toString());
  }
}

export function isInRun({ during, test, visits }: Answer, { argument }: Job): boolean {
  return (during ?? test ?? visits ?? argument.visit) !== undefined;
}

/** From all visits together, a step leads to the first or to the last. None leads past an end. */
export function stepped(job: Job, by: 1 | -1): Job {
  const { visit } = job.argument;
  if (visit === undefined) return varied(job, { visit: Math.min(by, 0) });
  return visit < 0 === visit + by < 0 ? varied(job, { visit: visit + by }) : job;
}

export async function askForVisit(job: Job): Promise<Job | undefined> {
  const text = await vscode.window.showInputBox({
    title: "Go to Visit",
    prompt: "From 0, or from the end if it's negative. Leave it empty for all visits.",
    value: job.argument.visit?.toString(),
    validateInput: (text) => (/^\s*(-?\d+)?\s*$/.test(text) ? undefined : "A visit is a whole number."),
  });
  return text === undefined ? undefined : varied(job, { visit: text.trim() ? Number(text) : undefined });
}

/** Goes to the first visit that meets the condition. */
export async function askForCondition(job: Job): Promise<Job | undefined> {
  const text = await vscode.window.showInputBox({
    title: "Find Visit Where",
    prompt: "A condition on the variables in scope, on those of the callers, or on `it`, the selection's value.",
    value: job.argument.where,
  });
  return text === undefined ? undefined : varied(job, { where: text.trim() || undefined, visit: 0 });
}

/** Upwards from the selection, as a function's comments stand above it, and then downwards. */
function commentedRuns({ document, argument }: Job): string[] {
  const [lines, below] = [document.getText().split("\n"), (argument.range?.start.line ?? 0) + 1];
  return [...lines.slice(0, below).reverse(), ...lines.slice(below)].flatMap((line) => commentedRun(line) ?? []);
}

function pick(known: string[]): Promise<Item | undefined> {
  const picker = vscode.window.createQuickPick<Item>();
  const itemOf = (during: string) => ({ label: inert(during), during });
  const list = () => {
    const typed = picker.value.trim();
    const others = known.filter((during) => during !== typed).map(itemOf);
    picker.items = typed ? [{ ...itemOf(typed), alwaysShow: true }, ...others] : [...others, { label: "No run" }];
  };
  picker.title = "Evaluate During";
  picker.placeholder = "An expression whose run reaches the selection";
  picker.onDidChangeValue(list);
  list();
  picker.show();
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      // The list follows the typing with a delay, so a row that doesn't match the text isn't the user's choice.
      const [typed, chosen] = [picker.value.trim(), picker.selectedItems[0]];
      resolve(!typed || (!chosen?.alwaysShow && chosen?.during?.includes(typed)) ? chosen : itemOf(typed));
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
  });
}
