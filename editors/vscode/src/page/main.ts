// The inspector's page: its frame, and the choice between a value, a curve and a message.

import "uplot/dist/uPlot.min.css";
import "./style.css";
import type { Curve, Sweep } from "../protocol";
import { drawCurve } from "./charts";
import { button, element, field } from "./dom";
import { listen, send } from "./host";
import { Scale } from "./scale";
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
let shown: { id: number; pane: ValuePane } | undefined;

document.body.append(header, areas.tree, areas.facts, areas.controls, areas.viewport.root);
listen(show);

function show(subject: Subject): void {
  const { id, content } = subject;
  if (shown?.id !== id || content.kind !== "value") {
    for (const area of [areas.tree, areas.facts, areas.controls]) area.replaceChildren();
    areas.viewport.say(content.kind === "message" ? content.text : "Loading…");
  }
  if (shown?.id !== id) shown = { id, pane: new ValuePane(areas) };
  showHeader(subject, shown.pane);
  if (content.kind === "value") shown.pane.reload();
  else if (content.kind === "curve") showCurve(content.curve, content.inputs);
}

function showHeader({ title, caption, following, content }: Subject, pane: ValuePane): void {
  const heading = element(
    "div",
    "heading",
    Object.assign(element("h1", "", title), { title }),
    caption && element("p", "caption", caption),
  );
  header.replaceChildren(heading);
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
        send({ kind: "save", path: pane.path ?? [] });
      }),
    );
}

function showCurve(curve: Curve, inputs: string[]): void {
  const current = { input: curve.input, from: curve.x[0] ?? 0, to: curve.x.at(-1) ?? 0 };
  const sweep = (changes: Sweep) => {
    const wanted = { ...current, ...changes };
    const sound = Number.isFinite(wanted.to - wanted.from) && wanted.from < wanted.to;
    if (sound) send({ kind: "sweep", sweep: wanted });
    return sound;
  };
  const choice = Object.assign(
    element("select", "", ...inputs.map((name) => new Option(name, name, false, name === curve.input))),
    { ariaLabel: "Input" },
  );
  choice.onchange = () => sweep({ input: choice.value });
  const bound = (end: "from" | "to") =>
    field(end, new Scale(current.from, current.to).label(current[end]), (text) =>
      sweep({ [end]: text ? Number(text) : NaN }),
    );
  areas.controls.append(
    element(
      "div",
      "bar",
      inputs.length > 1 ? choice : element("code", "", curve.input),
      "from",
      bound("from"),
      "to",
      bound("to"),
    ),
  );
  void areas.viewport.play((stage) => {
    drawCurve(curve, stage, (from, to) => sweep({ from, to }));
  });
}
