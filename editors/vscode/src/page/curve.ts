// A function with its derivative, and the choice of its input and range. The extension samples it again for each.

import type { Curve, Float, Sweep } from "../protocol";
import { indexed } from "./axis";
import { chart, line } from "./charts";
import { element, field, menu } from "./dom";
import { send } from "./host";
import { Scale } from "./scale";
import { logarithms, tools } from "./tools";
import type { Areas } from "./value";
import type { Stage } from "./viewport";
import { Zoom } from "./zoom";

/** A turn of the wheel is many events, and each sweep is a run. */
const PAUSE_MS = 60;

/** It lasts through a watch's values, and keeps the user's range. */
export class CurvePane {
  private readonly zoom = new Zoom();
  private whole: Scale;
  /** Whether the next curve has a range of the server's choosing. */
  private awaitsRange = false;
  private input: string;
  private timer: number | undefined;

  constructor(
    private readonly areas: Areas,
    { input, x }: Curve,
  ) {
    this.whole = Scale.of(x);
    this.input = input;
  }

  /** `inputs` have `[]` for each axis. `text` says why there is nothing to draw, if there isn't. */
  show(curve: Curve, inputs: string[], text: string): void {
    const { controls, viewport } = this.areas;
    if (this.awaitsRange && curve.input === this.input) [this.whole, this.awaitsRange] = [Scale.of(curve.x), false];
    const isTyping = controls.contains(document.activeElement) && document.activeElement?.ariaLabel;
    controls.replaceChildren(element("div", "choices", ...this.choice(inputs), ...this.bounds()));
    for (const control of controls.querySelectorAll("input")) if (control.ariaLabel === isTyping) control.focus();
    if (curve.y.some((value) => typeof value === "number")) void viewport.play(this.draw.bind(this, curve));
    else viewport.say(`Nothing to plot: ${text}\n\nTry another range or another input.`);
  }

  private draw({ input, x, y, derivative }: Curve, stage: Stage): void {
    const { zoom, whole } = this;
    const finite = (values: Float[]) => values.map((value) => (typeof value === "number" ? value : null));
    const [across, changed] = [Scale.of(x), this.sweep.bind(this, true)];
    // Only where a stretch without values starts or ends.
    const isEdge = (at: number) => typeof y[at] !== "number" && [y[at - 1], y[at + 1]].some(Number.isFinite);
    const closer = (at: number) => {
      zoom.go([[x[at - 1] ?? across.low, x[at + 1] ?? across.high]]);
      changed();
    };
    chart(stage, {
      data: [x, finite(y), finite(derivative)],
      series: [{ label: input }, line("value", "blue"), { ...line("derivative", "yellow"), dash: [6, 4] }],
      across,
      up: Scale.of([...y, ...derivative], zoom.isLogarithmic.y),
      flags: x.flatMap((at, index) => (isEdge(index) ? [{ at, go: closer.bind(undefined, index) }] : [])),
      gestures: { zoom, directions: [{ whole, isOpen: true }], changed },
      above: [tools(zoom, changed, ...logarithms(zoom, stage.redraw, "y"))],
    });
  }

  private choice(inputs: string[]): (HTMLElement | string)[] {
    const indices = (this.input.match(/\[[^\]]*\]/g) ?? []).flatMap((list) => list.match(/\d+/g) ?? []);
    const name = inputs.find((name) => indexed(name, indices) === this.input) ?? this.input;
    const choose = (input: string) => {
      this.input = input;
      this.sweep(this.zoom.isZoomed);
    };
    const names = menu("Input", inputs, name, (chosen) => {
      choose(indexed(chosen, []));
    });
    const index = field("Index", indices.join(", "), (text) => {
      const typed = text.split(",").map((part) => part.trim());
      const isSound = typed.length === indices.length && typed.every((part) => /^\d+$/.test(part));
      if (isSound) choose(indexed(name, typed));
      return isSound;
    });
    return [inputs.length > 1 ? names : element("code", "", name), ...(indices.length > 0 ? ["at", index] : [])];
  }

  private bounds(): (HTMLElement | string)[] {
    const shown = this.zoom.shown(this.whole);
    return ["from", "to"].flatMap((label, end) => [
      label,
      field(label, shown.label(shown.at(end)), (text) => {
        const { low, high } = this.zoom.shown(this.whole);
        const typed = text ? Number(text) : NaN;
        // An end that passes the other takes it along.
        const [from, to] = end
          ? [typed > low ? low : typed - (high - low), typed]
          : [typed, typed < high ? high : typed + (high - low)];
        const isSound = Number.isFinite(to - from) && from < to;
        if (isSound) this.zoom.go([[from, to]]);
        if (isSound) this.sweep();
        return isSound;
      }),
    ]);
  }

  private sweep(keepsRange = true): void {
    const { low: from, high: to } = this.zoom.shown(this.whole);
    const sweep: Sweep = { input: this.input, ...(keepsRange && { from, to }) };
    this.awaitsRange = !keepsRange;
    clearTimeout(this.timer);
    this.timer = window.setTimeout(send, PAUSE_MS, { kind: "sweep", sweep });
  }
}
