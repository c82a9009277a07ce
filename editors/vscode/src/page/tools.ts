// The row of buttons above a plot or a picture.

import { button, element, toggle } from "./dom";
import { send } from "./host";
import { snapshot } from "./snapshot";
import type { Zoom } from "./zoom";

export function tools(zoom: Zoom, changed: () => void, ...own: HTMLElement[]): HTMLElement {
  const action = (label: string, isPossible: boolean, act: () => void) => {
    const clicked = () => {
      act();
      changed();
    };
    return Object.assign(button(label, clicked), { disabled: !isPossible });
  };
  const exporting = button("PNG…", () => {
    send({ kind: "export", png: snapshot(window) });
  });
  exporting.title = "Export as PNG";
  const back = action("Back", zoom.canGoBack, zoom.back.bind(zoom));
  return element("div", "tools", back, action("Show all", zoom.isZoomed, zoom.go.bind(zoom, [])), ...own, exporting);
}

export function logarithms(zoom: Zoom, changed: () => void, ...axes: ("x" | "y")[]): HTMLElement[] {
  return axes.map((axis) =>
    toggle(`Log ${axis}`, zoom.isLogarithmic[axis], () => {
      zoom.toggleLogarithm(axis);
      changed();
    }),
  );
}

/** A mark where an element isn't finite. `place` is in fractions of the surface, across and down. */
export function flag([across = 0, down = 0]: number[], go: () => void): HTMLElement {
  const title = "Go to the NaN or infinity here";
  const mark = Object.assign(button(undefined, go, "flag"), { title, ariaLabel: title });
  Object.assign(mark.style, { left: `${100 * across}%`, top: `${100 * down}%` });
  return mark;
}
