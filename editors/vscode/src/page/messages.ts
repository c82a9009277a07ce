// What passes between the extension and the inspector's page.

import type { Band, Curve, Queries, Sweep, View } from "../protocol";

export interface Subject {
  /** The same for as long as the subject is the same code, so that the page keeps its place through a watch's new values. */
  id: number;
  title: string;
  /** Where the inputs came from, and what a matrix's axes are. */
  caption: string;
  following: "yes" | "possible" | "no";
  /** Why what is shown is out of date, if it is. */
  outdated?: string;
  content:
    | { kind: "value"; axes?: Band[][] }
    | { kind: "curve"; curve: Curve; inputs: string[]; text: string }
    | { kind: "message"; text: string };
}

export type ToPage =
  | { kind: "show"; subject: Subject }
  /** Changes all but the content. */
  | { kind: "relabel"; subject: Subject }
  | { kind: "reply"; id: number; answer?: unknown; error?: string };

export type FromPage =
  | { kind: "ready" | "follow" }
  | { kind: "query"; id: number; command: keyof Queries; view: View }
  | { kind: "sweep"; sweep: Sweep }
  /** The picture is in Base64. */
  | { kind: "export"; png: string }
  | { kind: "save"; path: number[] };
