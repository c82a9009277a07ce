// The page's line to the extension.

import type { Queries } from "../protocol";
import type { FromPage, Subject, ToPage } from "./messages";

/** Answers are kept so that a resize or a new theme costs the server nothing. */
const ANSWERS_KEPT = 16;

const extension = acquireVsCodeApi();
const waiting = new Map<number, PromiseWithResolvers<unknown>>();
const answered = new Map<string, unknown>();
let lastId = 0;

export function send(message: FromPage): void {
  extension.postMessage(message);
}

export function listen(show: (subject: Subject) => void): void {
  window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
    if (data.kind === "show") {
      // What still waits for the last value is dropped, and never goes on.
      waiting.clear();
      answered.clear();
      show(data.subject);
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
    waiting.set(++lastId, reply);
    send({ kind: "query", id: lastId, command, view });
    answer = await reply.promise;
    answered.set(key, answer);
    for (const old of [...answered.keys()].slice(0, -ANSWERS_KEPT)) answered.delete(old);
  }
  return answer as Queries[Name][1];
}
