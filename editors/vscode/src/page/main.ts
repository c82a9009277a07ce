// The inspector's page: its frame, and the choice between a value, a curve and a message.

import "uplot/dist/uPlot.min.css";
import "./style.css";
import "./plots.css";
import { CurvePane } from "./curve";
import { button, element } from "./dom";
import { listen, send } from "./host";
import type { Subject } from "./messages";
import { Viewport } from "./viewport";
import { ValuePane } from "./value";

const header = element("header");
const areas = {
  tree: element("nav"),
  facts: element("div", "facts"),
  controls: element("div", "controls"),
  viewport: new Viewport(),
};
const warning = Object.assign(element("p", "outdated"), { role: "status" });
let shown: { id: number; pane: ValuePane; curve?: CurvePane } | undefined;

document.body.append(header, warning, areas.tree, areas.facts, areas.controls, areas.viewport.root);
listen(show, showHeader);

function show(subject: Subject): void {
  const { id, content } = subject;
  // A curve keeps its controls through a failure, since they may be the way out of it.
  if (shown?.id !== id || (content.kind === "message" && !shown.curve))
    for (const area of [areas.tree, areas.facts, areas.controls]) area.replaceChildren();
  if (content.kind === "message") areas.viewport.say(content.text);
  else if (shown?.id !== id) areas.viewport.say("Loading…");
  if (shown?.id !== id) shown = { id, pane: new ValuePane(areas) };
  showHeader(subject);
  if (content.kind === "value") shown.pane.reload(content.axes);
  if (content.kind === "curve")
    (shown.curve ??= new CurvePane(areas, content.curve)).show(content.curve, content.inputs, content.text);
}

function showHeader({ title, caption, following, outdated = "", content }: Subject): void {
  warning.textContent = outdated;
  header.replaceChildren(Object.assign(element("h1", "", title), { title }));
  if (caption) header.append(element("p", "caption", caption));
  if (following === "yes") header.append(element("span", "badge", "Following edits"));
  if (following === "possible")
    header.append(
      button("Follow edits", () => {
        send({ kind: "follow" });
      }),
    );
  if (content.kind === "value")
    header.append(
      button("Save…", () => {
        send({ kind: "save", path: shown?.pane.path ?? [] });
      }),
    );
}
