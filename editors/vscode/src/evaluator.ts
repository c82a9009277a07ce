// Runs a job: gathers its inputs, sends it, and puts the answer where it belongs.

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { debugAnswer } from "./debugging";
import type { Inputs } from "./inputs";
import type { Inspector } from "./inspector";
import { isInComment, type Job, rangeOf, titleOf, varied } from "./job";
import { keepResult } from "./keeping";
import { type Action, marksOf } from "./marks";
import type { NormalForms } from "./normalForm";
import type { Origin, Origins } from "./origins";
import { sizeOf } from "./page/axis";
import { editorsOf, toEditor, toLocation } from "./places";
import { type Profiles, profileMarks } from "./profiles";
import { type Answer, isTimed, type Note, type SelectionCommand } from "./protocol";
import type { Results } from "./results";
import type { Runner } from "./runner";
import { askForCondition, askForVisit, isInRun, type Runs, stepped } from "./runs";
import type { Server } from "./server";
import type { Timings } from "./timings";
import type { Watches } from "./watches";

const TITLES: Record<SelectionCommand, string> = {
  "skald.evaluate": "Evaluating",
  "skald.trace": "Tracing",
  "skald.curve": "Plotting",
  "skald.differentiate": "Differentiating",
  "skald.sensitivities": "Finding sensitivities",
  "skald.checkGradient": "Checking the gradient",
  "skald.findNaN": "Looking for the NaN",
  "skald.normalForm": "Rewriting",
  "skald.benchmark": "Benchmarking",
  "skald.profile": "Profiling",
};

interface Parts {
  server: Server;
  runner: Runner;
  runs: Runs;
  inputs: Inputs;
  origins: Origins;
  results: Results;
  watches: Watches;
  inspector: Inspector;
  normalForms: NormalForms;
  profiles: Profiles;
  timings: Timings;
}

interface Outcome {
  /** With the inputs that it ran with. */
  job: Job;
  answer: Answer;
  origin: Origin;
  /** The start of its code, as that was. */
  title: string;
}

export class Evaluator {
  private last: Outcome | undefined;
  /** The last job that was evaluated inside a run. */
  private visiting: Job | undefined;

  constructor(private readonly parts: Parts) {}

  async run(job: Job, asksForSize = false): Promise<Answer | undefined> {
    const outcome = await this.compute(job, asksForSize);
    if (outcome) await this.present(outcome);
    return outcome?.answer;
  }

  async runWithInputs(job: Job): Promise<void> {
    const given = await this.parts.inputs.ask(job);
    if (given) await this.run(given);
  }

  async runDuring(job: Job): Promise<void> {
    const chosen = await this.parts.runs.ask(job);
    if (chosen) await this.run(chosen);
  }

  /** Moves on from the visit that is shown or, if that is another selection's, starts on this one. */
  async visit(selected: Job, move: (job: Job) => Job | Promise<Job | undefined>): Promise<void> {
    const { visiting } = this;
    const isSame =
      visiting?.argument.uri === selected.argument.uri && isDeepStrictEqual(placeOf(visiting), placeOf(selected));
    const moved = await move(isSame ? visiting : selected);
    if (moved) await this.run(moved);
  }

  async runForChosenInputs(job: Job): Promise<void> {
    const complete = await this.parts.inputs.complete(job);
    const chosen = complete && (await this.parts.inputs.choose(complete));
    if (chosen) await this.run(chosen);
  }

  /** Opens the inspector on the watch at the selection, or else on the selection's value. */
  async inspect(job: Job): Promise<void> {
    const watched = job.argument.range && this.parts.watches.at(job.document, toEditor(job.argument.range));
    if (watched && (isInComment(job) || !(await this.isInside(job, watched.job)))) {
      this.parts.inspector.follow(watched);
      return;
    }
    const outcome = await this.compute(job);
    if (!outcome) return;
    this.showInline(outcome);
    if (outcome.answer.handle) this.showInInspector(outcome);
  }

  /** Names the result that is shown for the selection, or else a new one. */
  async keep(job: Job): Promise<void> {
    const shown = this.last && isShownFor(this.last, job) ? this.last : undefined;
    await keepResult(this.parts.runner, async () => {
      const outcome = shown ?? (await this.compute(job));
      if (outcome && !shown) this.showInline(outcome);
      return outcome?.answer;
    });
  }

  async pin(job: Job): Promise<void> {
    const complete = await this.parts.inputs.complete(job);
    if (complete) await this.parts.watches.pin(complete);
  }

  /** Whether a cursor means only a part of a watch's code, such as a `let` in a pinned function. */
  private async isInside(job: Job, watch: Job): Promise<boolean> {
    const found = await this.parts.runner.run("Inspecting", "skald.inputs", job.argument);
    if (!found?.range || !watch.argument.range) return false;
    const [meant, whole] = [toEditor(found.range), toEditor(watch.argument.range)];
    return whole.contains(meant) && !whole.isEqual(meant);
  }

  /** Gives nothing if the user cancels. */
  private async compute(asked: Job, asksForSize = false): Promise<Outcome | undefined> {
    const { inputs, runs, timings } = this.parts;
    const send = this.send.bind(this);
    const ask = vscode.workspace.getConfiguration("skald").get<boolean>("askForInputs");
    let job = await inputs.recall(varied(asked, { ask }));
    job &&= await runs.recall(job);
    if (job && isTimed(job.command)) job = await timings.prepare(job, asksForSize);
    let answer = job && (await send(job));
    if (job && answer?.missing?.length) {
      job = await inputs.ask(
        varied(job, { ask: false }),
        answer.missing.map(({ name }) => name),
      );
      answer = job && (await send(job));
    }
    if (job && answer?.status === "ok" && isInRun(answer, job)) this.visiting = job;
    return job && answer && this.outcomeOf(job, answer);
  }

  private outcomeOf(job: Job, answer: Answer): Outcome {
    return { job, answer, origin: this.parts.origins.of(answer, job), title: titleOf(job, answer) };
  }

  /** Shows the program's own traces while it runs. After a cancel, the last of them stay. */
  private async send(job: Job): Promise<Answer | undefined> {
    const { server, runner } = this.parts;
    let notes: Note[] = [];
    const show = (text: string) => {
      const answer = { status: "ok", text, summary: text, inline: text, reached: false, notes } as const;
      if (notes.length > 0) this.showInline(this.outcomeOf(job, answer));
    };
    const listener = server.onDidTrace((traces) => {
      ({ notes } = traces);
      show("running…");
    });
    const answer = await runner.run(TITLES[job.command], job.command, job.argument);
    listener.dispose();
    if (!answer) show("cancelled");
    return answer;
  }

  private async present(outcome: Outcome): Promise<void> {
    const { job, answer, origin } = outcome;
    if (answer.status === "ok" && job.command === "skald.normalForm") {
      await this.parts.normalForms.show(job, answer, origin, (again) => this.run(again));
      return;
    }
    this.showInline(outcome);
    this.parts.timings.record(job, answer);
    if (answer.functions) await this.parts.profiles.show(job, answer);
    if (answer.x ?? (answer.kind && answer.kind !== "gradient")) this.showInInspector(outcome);
    if (answer.found) await reveal(toLocation(answer.found.location));
  }

  private showInline(outcome: Outcome): void {
    const { job, answer, origin } = outcome;
    const { command, document } = job;
    if (document.isClosed) return;
    this.last = outcome;
    const marks = marksOf(answer, {
      command,
      location: new vscode.Location(document.uri, rangeOf(job, answer)),
      language: document.languageId,
      selected: isSelection(job) && command !== "skald.trace" && command !== "skald.sensitivities",
      actions: this.actions(outcome),
      inspect: (name, handle) => {
        this.parts.inspector.showValue(name, handle, origin);
      },
    });
    this.parts.results.show({ marks: [...marks, ...profileMarks(answer)], origin });
  }

  private showInInspector({ title, answer, origin }: Outcome): void {
    this.parts.inspector.showResult(title, answer, origin, (job) => this.parts.watches.pin(job));
  }

  private actions(outcome: Outcome): Action[] {
    const { job, answer } = outcome;
    const actions: Action[] = [];
    const takesInputs =
      Boolean(answer.instance ?? answer.inputs?.length) || Object.keys(job.argument.bindings ?? {}).length > 0;
    if (answer.handle ?? answer.x)
      actions.push({
        title: "Inspect",
        run: () => {
          this.showInInspector(outcome);
        },
        lasting: true,
      });
    if (answer.path && (answer.failure ?? answer.found))
      actions.push({ title: "Debug", run: () => debugAnswer(job, answer) });
    if (isInRun(answer, job)) {
      const move = (how: (job: Job) => Promise<Job | undefined>) => () => this.visit(job, () => how(job));
      actions.push(
        { title: "Previous visit", run: () => this.run(stepped(job, -1)) },
        { title: "Next visit", run: () => this.run(stepped(job, 1)) },
        { title: "Go to visit…", run: move(askForVisit) },
        { title: "Where…", run: move(askForCondition) },
      );
    }
    if (!isTimed(job.command)) actions.push({ title: "Pin", run: () => this.parts.watches.pin(job) });
    else if (answer.inputs?.some(({ sizable }) => sizable))
      actions.push({ title: "Change the size…", run: () => this.run(job, true) });
    if (answer.handle)
      actions.push({ title: "Keep as…", run: () => keepResult(this.parts.runner, () => Promise.resolve(answer)) });
    if (takesInputs) actions.push({ title: "Set inputs…", run: () => this.runWithInputs(job) });
    if (job.argument.with ?? sizeOf(...(answer.columns ?? [])) > 1) {
      actions.push({ title: "With respect to…", run: () => this.runForChosenInputs(job) });
    }
    if (
      answer.status === "ok" &&
      !answer.found &&
      /\b(nan|inf)\b/i.test(answer.text) &&
      job.command !== "skald.findNaN"
    ) {
      actions.push({ title: "Find the NaN", run: () => this.run(varied(job, {}, "skald.findNaN")) });
    }
    return actions;
  }
}

function isShownFor({ job: { command, argument }, answer }: Outcome, { argument: asked }: Job): boolean {
  const isSameText = argument.uri === asked.uri && argument.version === asked.version;
  const isSamePlace = argument.range && asked.range && toEditor(argument.range).isEqual(toEditor(asked.range));
  return command === "skald.evaluate" && answer.handle !== undefined && isSameText && isSamePlace === true;
}

function placeOf({ argument: { range, version } }: Job) {
  return { range, version };
}

function isSelection({ argument: { range } }: Job): boolean {
  return range !== undefined && !toEditor(range).isEmpty;
}

async function reveal({ uri, range }: vscode.Location): Promise<void> {
  const editor = editorsOf(uri)[0] ?? (await vscode.window.showTextDocument(uri));
  editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}
