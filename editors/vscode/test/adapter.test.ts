// `skald dap`, as any client drives it.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, afterEach, test } from "node:test";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { RecordingClient, typeErrors } from "./protocolTypes";

const WAVE = resolve("../../examples/wave.fut");
const RUN = "energy (simulate 24 0.75 200)";
const THREAD = { threadId: 1 };

interface Setup {
  breakpoints?: DebugProtocol.SourceBreakpoint[];
  filters?: string[];
}

export function adapter(): void {
  const folder = mkdtempSync(join(tmpdir(), "skald-adapter-"));
  let client: RecordingClient;
  let printed: string[];
  afterEach(() => client.stop());
  after(() => {
    rmSync(folder, { recursive: true });
    assert.equal(typeErrors(), "");
  });

  function saved(name: string, text: string): string {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  }

  /** Gives the breakpoints as they were placed. The run starts with `configurationDone`. */
  async function launch(launched: { program: string; [field: string]: unknown }, { breakpoints, filters }: Setup = {}) {
    client = new RecordingClient(resolve(process.env.SKALD ?? "bin/skald"), "dap", "skald");
    client.defaultTimeout = 60_000;
    printed = [];
    client.on("output", ({ body }: DebugProtocol.OutputEvent) => printed.push(body.output.trim()));
    await client.start();
    await client.initializeRequest();
    await client.launchRequest(launched as DebugProtocol.LaunchRequestArguments);
    if (filters) await client.setExceptionBreakpointsRequest({ filters });
    return (await client.setBreakpointsRequest({ source: { path: launched.program }, breakpoints })).body.breakpoints;
  }

  /** Gives the reason, and each frame's name and line. */
  async function stop(motion: () => Promise<unknown> = () => client.configurationDoneRequest()): Promise<string> {
    const [stopped] = await Promise.all([client.waitForEvent("stopped"), motion()]);
    const frames = (await client.stackTraceRequest(THREAD)).body.stackFrames;
    const { reason } = (stopped as DebugProtocol.StoppedEvent).body;
    return `${reason}: ${frames.map(({ name, line }) => `${name}:${line}`).join(" < ")}`;
  }

  const end = (motion: () => Promise<unknown>) => Promise.all([client.waitForEvent("terminated"), motion()]);
  const value = async (expression: string, frameId = 1) =>
    (await client.evaluateRequest({ expression, frameId, context: "repl" })).body.result;
  const listed = async (args: DebugProtocol.VariablesArguments) => (await client.variablesRequest(args)).body.variables;
  const lineOf = (code: string) => readFileSync(WAVE, "utf8").split(code)[0]?.split("\n").length ?? 0;

  void test("a condition stops inside parallel code, with every caller's variables", async () => {
    const breakpoints = [{ line: lineOf("else u["), condition: "t == 30 && i == 17 && j == 4" }];
    await launch({ program: WAVE, expression: RUN }, { breakpoints });
    assert.equal(await stop(), "breakpoint: laplacian (i = 17, j = 4):7 < step:10 < simulate (t = 30):24");
    assert.deepEqual([await value("i * j"), await value("steps - t", 3)], ["68", "170"]);
    const [scope] = (await client.scopesRequest({ frameId: 1 })).body.scopes;
    const variables = await listed({ variablesReference: scope?.variablesReference ?? 0 });
    const { type, indexedVariables, variablesReference = 0 } = variables.find(({ name }) => name === "u") ?? {};
    assert.deepEqual([type, indexedVariables], ["[24][24]f32", 24]);
    const [row] = await listed({ variablesReference, filter: "indexed", start: 17, count: 1 });
    const page = await listed({ variablesReference: row?.variablesReference ?? 0, start: 4, count: 2 });
    assert.deepEqual(
      page.map(({ value }) => value),
      [await value("u[i, j]"), await value("u[i, j + 1]")],
    );
    assert.match(await stop(() => value("t = 7")), /laplacian \(i = 17, j = 4\):7 .* \(t = 7\)/);
  });

  void test("steps go in, over, out and back", async () => {
    await launch({ program: WAVE, line: lineOf("def simulate") }, { breakpoints: [{ line: 24, hitCondition: "3" }] });
    assert.equal(await stop(), "breakpoint: simulate (t = 2):24");
    assert.equal(await stop(() => client.stepInRequest(THREAD)), "step: step:10 < simulate (t = 2):24");
    assert.equal(await stop(() => client.nextRequest(THREAD)), "step: step:11 < simulate (t = 2):24");
    assert.equal(await stop(() => client.stepOutRequest(THREAD)), "step: simulate (t = 2):25");
    assert.equal(await stop(() => client.reverseContinueRequest(THREAD)), "breakpoint: simulate (t = 2):24");
    assert.equal(await stop(() => client.stepBackRequest(THREAD)), "step: simulate (t = 1):26");
    await client.setBreakpointsRequest({ source: { path: WAVE }, breakpoints: [] });
    await end(() => client.continueRequest(THREAD));
    assert.match(printed.join("\n"), /f32\.(nan|inf)|NaN/);
  });

  void test("it stops at the first value that isn't finite", async () => {
    await launch({ program: WAVE, expression: RUN }, { filters: ["nan"] });
    assert.match(await stop(), /^exception: laplacian \(i = \d+, j = \d+\):7 .* \(t = \d+\)/);
    assert.match((await client.exceptionInfoRequest(THREAD)).body.description ?? "", /gives -?inf/);
    assert.equal(await value("all (all (\\x -> f32.abs x < f32.inf)) u"), "true");
  });

  void test("a test case stops at its failed check, and then ends with it", async () => {
    const text = "-- ==\n-- input { [1, 2, 3] }\ndef main (xs: []i32) =\n  map (\\i -> xs[i + 1]) (indices xs)";
    await launch({ program: saved("a.fut", text), test: "main/1" });
    assert.equal(await stop(), "exception: main (i = 2):4");
    await end(() => client.continueRequest(THREAD));
    assert.match(printed.join("\n"), /out of bounds/);
  });

  void test("logs and traces are printed, and the program's own break stops", async () => {
    const text = "def f (n: i64) =\n  let s = loop s = 0 for i < n do\n    #[trace(s)] (s + i)\n  in #[break] s";
    const breakpoints = [
      { line: 3, condition: "i > 0", logMessage: "twice {2 * i}" },
      { line: 4, condition: "nothing" },
    ];
    const placed = await launch({ program: saved("a.fut", text), expression: "f 3" }, { breakpoints });
    assert.deepEqual(
      placed.map(({ verified }) => verified),
      [true, false],
    );
    assert.equal(await stop(), "breakpoint: f:4");
    await stop(() => client.reverseContinueRequest(THREAD));
    await stop(() => client.continueRequest(THREAD));
    assert.deepEqual(printed, ["s: 0", "twice 2", "s: 1", "twice 4", "s: 3", "twice 2", "twice 4"]);
  });

  void test("an endless run can be paused", async () => {
    const program = saved("a.fut", "def f (n: u64) = loop x = n while x != 0 do x * 3");
    await launch({ program, expression: "f 1" });
    await client.configurationDoneRequest();
    assert.equal(await stop(() => client.pauseRequest(THREAD)), "pause: f:1");
  });

  void test("Apple has breakpoints, and Heh says why it has none", async () => {
    const program = saved("a.apple", "{ square ← λk.\n  k*k\n; (+)/ₒ 0 (square'(irange 1 5 1)) }");
    await launch({ program }, { breakpoints: [{ line: 2, condition: "k=4" }] });
    assert.equal(await stop(), "breakpoint: square:2 < program (element 3):3");
    assert.equal(await value("k+1"), "5");
    await client.stop();
    await assert.rejects(launch({ program: saved("a.heh", "1"), expression: "1" }), /no fixed order/);
  });
}
