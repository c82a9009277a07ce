// The server's commands and their answers, as far as the extension uses them. docs/protocol.md describes them.

import type { Location, Range } from "vscode-languageclient";

export const SELECTION_COMMANDS = [
  "skald.evaluate",
  "skald.trace",
  "skald.curve",
  "skald.differentiate",
  "skald.sensitivities",
  "skald.checkGradient",
  "skald.findNaN",
  "skald.normalForm",
  "skald.benchmark",
] as const;

export type SelectionCommand = (typeof SELECTION_COMMANDS)[number];

export type Float = number | "NaN" | "inf" | "-inf";

export type Bindings = Record<string, string | { file: string }>;

/** The stretch of one input that `skald.curve` samples. */
export interface Sweep {
  input?: string;
  from?: number;
  to?: number;
}

export interface Selection extends Sweep {
  uri: string;
  range?: Range;
  expression?: string;
  version?: number;
  bindings?: Bindings;
  ask?: boolean;
  show?: boolean;
  /** The command that a question about inputs, or a pin, is for. */
  command?: SelectionCommand;
  with?: string[];
  order?: 1 | 2;
  gradient?: boolean;
}

export interface Input {
  name: string;
  type: string;
  source: "binding" | "comment" | "test" | "generated" | "missing";
  text: string;
  floats?: boolean;
}

export interface Note {
  kind: "parameter" | "let" | "result" | "trace" | "sensitivity";
  location: Location;
  name: string;
  inline: string;
  text: string;
  count: number;
  type?: string;
  handle?: string;
}

export interface Curve {
  input: string;
  x: number[];
  y: Float[];
  derivative: Float[];
}

export interface Answer extends Partial<Curve> {
  status: "ok" | "error" | "timeout";
  text: string;
  summary: string;
  inline: string;
  type?: string;
  handle?: string;
  range?: Range;
  function?: string;
  inputs?: Input[];
  instance?: { name: string; text: string; source: "binding" | "comment" | "workspace" | "generated" };
  origin?: string;
  missing?: { name: string; type: string }[];
  notes?: Note[];
  failure?: Location;
  setting?: string;
  sources?: string[];
  reached?: false;
  iterations?: { first: { text: string; handle: string }[]; rest: number };

  // Each of the rest comes from one command.
  kind?: "gradient" | "jacobian" | "hessian";
  mode?: "forward" | "reverse";
  parts?: { name: string }[];
  matrix?: string;
  agrees?: boolean;
  conclusive?: boolean;
  finite?: boolean;
  found?: { location: Location; pass: "forward" | "backward" };
  links?: { line: number; location: Location }[];
  loops?: { line: number; location?: Location; text: string }[];
  verdict?: "passed" | "failed" | "skipped";
  difference?: { result: number; index: number[]; expected: string; actual: string };
}

export interface Watch {
  id: string;
  kind: "pin" | "comment";
  range: Range;
  runs: number;
  running: boolean;
  answer?: Answer;
}

export interface WatchList {
  uri: string;
  watches: Watch[];
}

/** A part of a value, and a box within that part. */
export interface View {
  path: number[];
  start?: number[];
  count?: number[];
  base?: (string | null)[];
}

export interface Segment {
  base: string;
  /** Null if it's infinite. */
  length: number | null;
}

export interface Description {
  kind: "scalar" | "array" | "tuple" | "record" | "sum" | "function";
  type: string;
  summary: string;
  shape: (number | string)[];
  numeric: boolean;
  segments: Segment[][];
  children: { name: string; type: string; summary: string }[];
  statistics?: { minimum?: Float; maximum?: Float; mean?: Float; nans: number; count: number };
}

export interface Cells {
  count: number[];
  labels: string[][];
  cells: string[];
}

export interface Pixels {
  height: number;
  width: number;
  channels: number;
  step: [number, number];
  values: (number | null)[];
  minimum: number;
  maximum: number;
}

/** The argument and the answer of each command that looks at a value. The argument also has the value's `handle`. */
export interface Queries {
  "skald.describe": [View, Description];
  "skald.window": [View, Cells];
  "skald.plot": [
    View & { axis: number; points: number },
    { step: number; x: number[]; low: (number | null)[]; high: (number | null)[] },
  ];
  "skald.histogram": [View & { bins: number }, { edges: number[]; counts: number[]; skipped: number }];
  "skald.image": [View & { rows: number; columns: number; channels?: number }, Pixels];
}

export type Format = "npy" | "csv" | "futhark" | "futhark-binary";

export type Reply<T> = (T & { status: "ok" }) | (Answer & { status: "error" | "timeout" });

type Inspecting = { [Name in keyof Queries]: [Queries[Name][0] & { handle: string }, Reply<Queries[Name][1]>] };

/** The argument and the answer of each command. */
export interface Commands extends Inspecting, Record<SelectionCommand, [Selection, Answer]> {
  "skald.inputs": [Selection, Answer];
  "skald.checkBinding": [Selection, Answer];
  "skald.writeResult": [Selection, Answer];
  "skald.watch": [Selection, Reply<{ id: string }>];
  "skald.unwatch": [{ id?: string; uri?: string }, unknown];
  "skald.save": [View & { handle: string; file: string; format: Format }, Reply<{ text: string }>];
  "skald.listTests": [{ uri: string }, Reply<{ tests: { id: string; entry: string; label: string; range: Range }[] }>];
  "skald.runTest": [{ uri: string; id: string }, Answer];
}
