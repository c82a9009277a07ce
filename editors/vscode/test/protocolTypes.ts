// Holds every message that the adapter sends in the tests to the protocol's own type for it.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { DebugProtocol } from "@vscode/debugprotocol";

const FILE = "out/messages.ts";

/** A line of TypeScript for each message. */
const claims: string[] = [];

export class RecordingClient extends DebugClient {
  override async send<T extends DebugProtocol.Response>(command: string, args?: unknown): Promise<T> {
    const response = await super.send(command, args);
    claim(response, `${command}Response`);
    return response as T;
  }

  override emit(name: string, event: DebugProtocol.Event): boolean {
    if (event.type === "event") claim(event, `${name}Event`);
    return super.emit(name, event);
  }
}

function claim(message: DebugProtocol.ProtocolMessage, type: string): void {
  claims.push(`(${JSON.stringify(message)}) satisfies DebugProtocol.${type.replace(/^./, (it) => it.toUpperCase())};`);
}

/** What the compiler says of the messages so far. It also refuses a field that the protocol lacks. */
export function typeErrors(): string {
  assert(claims.length > 0);
  writeFileSync(FILE, ['import type { DebugProtocol } from "@vscode/debugprotocol";', ...claims].join("\n"));
  const options = { strict: true, noEmit: true, module: "preserve", lib: ["es2022"], types: [] };
  writeFileSync("out/messages.json", JSON.stringify({ compilerOptions: options, files: ["messages.ts"] }));
  const compiler = ["node_modules/typescript/bin/tsc", "--project", "out/messages.json"];
  const { stdout, stderr } = spawnSync(process.execPath, compiler, { encoding: "utf8" });
  return stdout + stderr;
}
