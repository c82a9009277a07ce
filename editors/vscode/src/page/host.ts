// The page's line to the extension.

import type { Queries } from "../protocol";
import type { FromPage, Subject, ToPage } from "./messages";

/** Answers are kept so that a resize or a new theme costs the server nothing. */
const ANSWERS_KEPT = 16;

const extension = acquireVsCodeApi();
const waiting = new Map<number, PromiseWithResolvers<unknown>>();
const answered = new Map<string, unknown>();
let lastId = 0;
/** Questions take turns: only one worker holds the value, and a second would have to compute it again. */
let turn: Promise<unknown> = Promise.resolve();

export function send(message: FromPage): void {
  extension.postMessage(message);
}

export function listen(show: (subject: Subject) => void, relabel: (subject: Subject) => void): void {
  window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
    if (data.kind === "show") {
      // What still waits for the last value is dropped, and never goes on.
      waiting.clear();
      answered.clear();
      turn = Promise.resolve();
      show(data.subject);
    } else if (data.kind === "relabel") {
      relabel(data.subject);
    } else {
      const reply = waiting.get(data.id);
      waiting.delete(data.id);
      if (data.error === undefined) reply?.resolve(data.answer);
      else reply?.reject(new Error(data.error));
    }
  });
  send({ kind: "ready" });
}

export async function query<Name extends keyof Queries>(
  command: Name,
  view: Queries[Name][0],
): Promise<Queries[Name][1]> {
  const key = JSON.stringify([command, view]);
  let answer = answered.get(key);
  if (!answer) {
    const reply = Promise.withResolvers<unknown>();
    const id = ++lastId;
    waiting.set(id, reply);
    const ask = () => {
      send({ kind: "query", id, command, view });
      return reply.promise;
    };
    turn = turn.then(ask).catch(String);
    answer = await reply.promise;
    answered.set(key, answer);
    for (const old of [...answered.keys()].slice(0, -ANSWERS_KEPT)) answered.delete(old);
  }
  return answer as Queries[Name][1];
}

/** For when a lazy value has computed more, so that the same questions have better answers. */
export function forgetAnswers(): void {
  answered.clear();
}
