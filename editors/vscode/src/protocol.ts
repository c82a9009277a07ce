// The server's commands as the extension uses them. Every field comes from generated.ts, and docs/protocol.md describes it.

import type * as server from "./generated";

export type {
  Band,
  Cells,
  Curve,
  Envelope,
  Float,
  Format,
  Input,
  Note,
  Outdated,
  ProfiledFunction,
  ProfiledLine,
  Segment,
  Timing,
  Traces,
} from "./generated";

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
  "skald.profile",
] as const;

export type SelectionCommand = (typeof SELECTION_COMMANDS)[number];

/** Whether a command measures, and so has no value to pin. */
export function isTimed(command: SelectionCommand): boolean {
  return command === "skald.benchmark" || command === "skald.profile";
}

export type Bindings = Record<string, server.Binding>;

/** The stretch of one input that `skald.curve` samples. */
export type Sweep = Omit<server.CurveRequest, "points">;

/** A job keeps its argument when its command changes, so this has the fields of each. */
export interface Selection
  extends server.Target, Omit<server.Given, "bindings">, Sweep, server.DerivativeRequest, server.TimedRequest {
  bindings?: Bindings;
  /** The command that a question about inputs, or a pin, is for. */
  command?: SelectionCommand;
}

type Details = server.Evaluation &
  server.Curve &
  server.Derivatives &
  server.GradientCheck &
  server.NanSearch &
  server.NormalForm &
  server.Profile &
  server.Timing &
  server.TestRun;

/** The answer to any command on a selection. */
export type Answer = server.Answer & Partial<server.Response & Details>;

export type Watch = Omit<server.Watch, "answer"> & { answer?: Answer };

export type WatchList = Pick<server.WatchList, "uri" | "version"> & { watches: Watch[] };

/** A part of a value, and a box within that part. */
export type View = Required<Pick<server.View, "path">> & Pick<server.View, "start" | "base"> & { count?: number[] };

export type Description = server.Description & Required<Pick<server.Answer, "type" | "summary" | "shape">>;

type Query<Name extends keyof server.Commands> = [View & server.Commands[Name][0], server.Commands[Name][1]];

/** The argument and the answer of each command that looks at a value. The argument also has the value's `handle`. */
export interface Queries {
  "skald.describe": [View, Description];
  "skald.window": Query<"skald.window">;
  "skald.plot": Query<"skald.plot">;
  "skald.histogram": Query<"skald.histogram">;
  "skald.image": Query<"skald.image">;
}

export type Reply<T> = (T & { status: "ok" }) | (Answer & { status: "error" | "timeout" });

type Inspecting = { [Name in keyof Queries]: [Queries[Name][0] & { handle: string }, Reply<Queries[Name][1]>] };

/** The argument and the answer of each command. */
export interface Commands extends Inspecting, Record<SelectionCommand, [Selection, Answer]> {
  "skald.inputs": [Selection, Answer];
  "skald.checkBinding": [Selection, Answer];
  "skald.variable": [Selection & server.VariableRequest, Answer];
  "skald.writeResult": [Selection, Answer];
  "skald.watch": [Selection, Reply<server.Pinned>];
  "skald.keep": [server.KeepRequest, Answer];
  "skald.unwatch": [server.Unwatch, unknown];
  "skald.save": [View & { handle: string } & server.SaveRequest, Reply<server.Answer>];
  "skald.listTests": [server.Target, Reply<server.TestList>];
  "skald.runTest": [server.Target & server.TestRequest, Answer];
}
