// How an answer reads in the editor: the text beside each line, the underlines and the hovers.

import { posix } from "node:path";
import * as vscode from "vscode";
import { toLocation } from "./places";
import { type Answer, isTimed, type Note, type SelectionCommand } from "./protocol";
import { fenced } from "./text";

/** A link in a hover. Its title is ours, never the user's text. */
export interface Action {
  title: string;
  run: () => unknown;
  /** Whether it still makes sense once the source has changed. */
  lasting?: boolean;
}

export interface Mark {
  location: vscode.Location;
  /** What stands at the end of the location's last line. */
  text?: string;
  tone: "value" | "note" | "failure";
  underlined: boolean;
  /** From 0 to 1, how strongly its line is tinted. */
  heat?: number;
  /** Markdown, with the user's text inside code blocks only. */
  hover: string;
  actions: Action[];
}

export interface Presentation {
  command: SelectionCommand;
  location: vscode.Location;
  language: string;
  /** Whether the user selected the code. It's then underlined, since it may have grown, and its line holds more. */
  selected: boolean;
  pinned?: boolean;
  actions: Action[];
  inspect: (title: string, handle: string) => void;
}

/** The first is the result's own. */
export function marksOf(answer: Answer, presentation: Presentation): Mark[] {
  const notes = (answer.notes ?? []).filter(({ kind }) => kind !== "result");
  const marks = [resultMark(answer, presentation), ...notes.map((note) => noteMark(note, presentation))];
  const culprit = answer.found?.location ?? answer.failure;
  if (culprit) {
    // Finding the NaN succeeds by naming an operation, so that's where its text belongs.
    const text = answer.found && `✗ ${answer.inline}`;
    marks.push({
      location: toLocation(culprit),
      text,
      tone: "failure",
      underlined: true,
      hover: fenced(answer.text),
      actions: [],
    });
  }
  return marks;
}

function resultMark(answer: Answer, { command, location, language, selected, pinned, actions }: Presentation): Mark {
  const undecided = answer.conclusive === false;
  const failed = answer.status !== "ok" || answer.finite === false || (answer.agrees === false && !undecided);
  const failure = answer.failure && toLocation(answer.failure);
  const elsewhere = failure?.uri.toString() === location.uri.toString() ? undefined : failure;
  const words = [
    pinned ? "◉" : "",
    failed ? "✗" : signOf(command, answer),
    answer.inline,
    elsewhere ? `· in ${posix.basename(elsewhere.uri.path)}:${elsewhere.range.start.line + 1}` : "",
    answer.origin ? `· ${answer.origin}` : "",
  ];
  const { setting } = answer;
  const openSetting = {
    title: "Change the limit",
    run: () => vscode.commands.executeCommand("workbench.action.openSettings", setting),
    lasting: true,
  };
  const goToFailure = elsewhere && {
    title: "Go to the failure",
    run: () => vscode.window.showTextDocument(elsewhere.uri, { selection: elsewhere.range }),
    lasting: true,
  };
  return {
    location,
    text: answer.found ? undefined : words.filter(Boolean).join(" "),
    tone: failed ? "failure" : answer.reached === false || undecided ? "note" : "value",
    underlined: selected && !failed && !answer.found,
    hover: hoverOf(answer, language),
    actions: [...(goToFailure ? [goToFailure] : []), ...(setting ? [openSetting] : []), ...actions],
  };
}

function signOf(command: SelectionCommand, answer: Answer): string {
  if (answer.reached === false || isTimed(command)) return "";
  if (command === "skald.checkGradient" || command === "skald.findNaN") return answer.conclusive === false ? "?" : "✓";
  if (command === "skald.differentiate") return answer.kind === "hessian" ? "∇²" : "∇";
  return command === "skald.curve" ? "∿" : "=";
}

function hoverOf(
  { status, type, text, iterations, kind, mode, inputs = [], instance }: Answer,
  language: string,
): string {
  const blocks = type ? [fenced(type, language)] : [];
  if (iterations) {
    const rows = iterations.first.map((iteration, index) => `${index}: ${iteration.text}`);
    blocks.push(
      "By iteration:",
      fenced(rows.join("\n"), language),
      iterations.rest ? `and ${iterations.rest} more` : "",
    );
  } else {
    blocks.push(fenced(text, status === "ok" && type ? language : "text"));
  }
  if (kind && mode)
    blocks.push(`The ${{ gradient: "gradient", jacobian: "Jacobian", hessian: "Hessian" }[kind]}, in ${mode} mode.`);
  const given = [...(instance ? [instance] : []), ...inputs].filter(({ text }) => text);
  if (given.length)
    blocks.push(
      "Inputs:",
      fenced(given.map((input) => `${input.name} = ${input.text}  (${SOURCES[input.source]})`).join("\n")),
    );
  return blocks.join("\n");
}

const SOURCES = {
  binding: "yours",
  comment: "from the comment",
  test: "from the test block",
  run: "from the run",
  workspace: "as applied in the workspace",
  generated: "generated",
  missing: "missing",
};

function noteMark(
  { location, name, inline, text, type, count, handle }: Note,
  { language, inspect }: Presentation,
): Mark {
  const hover = [
    fenced(type ? `${name}: ${type}` : name, language),
    fenced(text, language),
    count > 1 ? `Reached ${count} times.` : "",
  ];
  return {
    location: toLocation(location),
    text: inline,
    tone: "note",
    underlined: false,
    hover: hover.join("\n"),
    actions: handle
      ? [
          {
            title: "Inspect",
            run: () => {
              inspect(name, handle);
            },
            lasting: true,
          },
        ]
      : [],
  };
}
