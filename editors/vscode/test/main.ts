// Every test. Those in the editor share one window, which starts untrusted.

import { after, afterEach, before, describe } from "node:test";
import { derivatives, performance } from "./derivatives.test";
import { editing } from "./editing.test";
import { editor } from "./editor";
import { evaluating } from "./evaluating.test";
import { examples } from "./examples.test";
import { inspecting } from "./inspecting.test";
import { logic } from "./logic.test";
import { lifeCycle } from "./server.test";

void describe("logic", logic);

void describe("VS Code", () => {
  before(() => editor.start());
  after(() => editor.launch.stop());
  afterEach(({ name }) => editor.screenshot(name.replace(/\W+/g, "-")));

  void describe("server", lifeCycle);
  for (const suite of [examples, editing, evaluating, inspecting, derivatives, performance]) {
    void describe(suite.name, () => {
      before(() => editor.trust());
      suite();
    });
  }
});
