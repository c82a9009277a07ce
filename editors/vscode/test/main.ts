// Every test, or those of the files that the arguments name. Those in the editor share one window, which starts untrusted.

import assert from "node:assert/strict";
import { after, afterEach, before, describe } from "node:test";
import { adapter } from "./adapter.test";
import { debugging } from "./debugging.test";
import { derivatives, performance } from "./derivatives.test";
import { editing, shapes } from "./editing.test";
import { editor } from "./editor";
import { evaluating } from "./evaluating.test";
import { examples } from "./examples.test";
import { inspecting } from "./inspecting.test";
import { logic } from "./logic.test";
import { notebooks } from "./notebooks.test";
import { plotting } from "./plotting.test";
import { profiling } from "./profiling.test";
import { remembering } from "./remembering.test";
import { lifeCycle } from "./server.test";
import { testing } from "./testing.test";
import { typing } from "./typing.test";

const IN_EDITOR = {
  server: [lifeCycle],
  examples: [examples],
  editing: [editing, shapes],
  typing: [typing],
  evaluating: [evaluating],
  notebooks: [notebooks],
  testing: [testing],
  inspecting: [inspecting],
  plotting: [plotting],
  derivatives: [derivatives, performance],
  debugging: [debugging],
  profiling: [profiling],
  remembering: [remembering],
};

const [known, named] = [["logic", "adapter", ...Object.keys(IN_EDITOR)], process.argv.slice(2)];
for (const name of named) assert(known.includes(name), `there is no test file "${name}": try ${known.join(", ")}`);
const isWanted = (name: string) => named.length === 0 || named.includes(name);
const suites = Object.entries(IN_EDITOR).flatMap(([name, suites]) => (isWanted(name) ? suites : []));

if (isWanted("logic")) void describe("logic", logic);
if (isWanted("adapter")) void describe("the debug adapter", adapter);

if (suites.length > 0) {
  void describe("VS Code", () => {
    before(() => editor.start());
    after(() => editor.launch.stop());
    afterEach(({ name }) => editor.screenshot(name.replace(/\W+/g, "-")));

    for (const suite of suites) {
      void describe(suite.name, () => {
        if (suite !== lifeCycle) before(() => editor.trust());
        suite();
      });
    }
  });
}
