// The request `skald/notebook`, and what passes between the kernel and its outputs.

import type { Position, Range } from "vscode-languageclient";
import type { FromPage, ToPage } from "../page/messages";
import type { Answer } from "../protocol";

export interface Outcome {
  answer: Answer;
  /** Null for an expression. */
  defined: string[] | null;
  traces: string[];
  hasArray: boolean;
}

export interface KeptValue {
  name: string;
  type: string;
  shape: number[];
  stale: boolean;
}

/** In a cell, or else in a file. */
export interface Place {
  cell?: number;
  uri?: string;
  range: Range;
}

export interface Progress {
  uri: string;
  line: string;
}

interface Completions {
  items: { place: Place; label: string; text: string; type: string; kind: number }[];
  isIncomplete: boolean;
}

interface Question {
  kind: keyof Findings;
  cell?: number;
  position?: Position;
}

export interface Findings {
  diagnostics: { place: Place; message: string; code: string; isError: boolean }[];
  hover: { place: Place; markdown: string };
  completion: Completions;
  suggestion: Completions;
  signature: { label: string; parameters: [number, number][]; active: number; markdown: string | null };
  definition: Place;
  references: Place[];
}

/** The fields and the answer of each task. */
export interface Tasks {
  run: [{ language: string; label: string; text: string }, Outcome[]];
  interrupt: [object, null];
  restart: [object, null];
  values: [object, KeptValue[] | null];
  show: [{ name: string }, Answer | null];
  analyze: [{ language: string; cells: string[]; question: Question }, unknown];
}

/** `key` is all that an output stores of a live value. */
export interface FromOutput {
  key: string;
  message: FromPage | { kind: "find" } | { kind: "picture"; png: string };
}

export interface ToOutput {
  key: string;
  message: ToPage | { kind: "found"; isLive: boolean };
}
