// The argument and the response of the server's two commands. docs/editors.md describes them.

import type { Range } from "vscode-languageclient";

export type Command = "skald.evaluate" | "skald.differentiate";

export type Binding = string | { file: string };

export interface Argument {
  uri: string;
  range: Range;
  version?: number;
  bindings?: Record<string, Binding>;
  timeout?: number;
}

export interface Input {
  name: string;
  type: string;
}

export interface Response {
  status: "ok" | "error" | "timeout";
  text: string;
  /** `text`, cut to fit at the end of a line. */
  summary: string;
  type?: string;
  /** The code that the selection was taken to mean. */
  range?: Range;
  /** The inputs that `bindings` lacked. */
  missing?: Input[];
  /** The documents that the result was computed from. */
  sources?: string[];
}
