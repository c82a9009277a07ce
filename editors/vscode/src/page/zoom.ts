// Zooming and panning, which work alike in every plot and picture: where the user is, how they got there, and the gestures.

import { clamp, element } from "./dom";
import type { Scale } from "./scale";

/** From one fraction of what is shown to another. */
export type Stretch = [from: number, to: number];

/** An axis that can be zoomed along. */
export interface Direction {
  whole: Scale;
  /** The shortest range. */
  least?: number;
  /** Whether there is more to see beyond the whole. */
  isOpen?: boolean;
  /** Whether its fractions run against the screen's, as those of a vertical axis do. */
  isReversed?: boolean;
}

export type Directions = [across: Direction, down?: Direction];

/** The range along each direction, where that isn't the whole. */
type Place = ([low: number, high: number] | undefined)[];

export const HINT = "Drag or scroll to zoom, and Shift+drag to pan.";

/** In pixels. A shorter drag is a click. */
const SHORTEST_DRAG = 5;
/** The pixels of scrolling that double the range. */
const DOUBLING = 300;
const KEY_STEP = 0.2;
const ALL: Stretch = [0, 1];

export class Zoom {
  readonly isLogarithmic = { x: false, y: false };
  private history: Place[] = [];
  /** The steps of one gesture are one entry of the history. */
  private gesture: unknown;

  get isZoomed(): boolean {
    return this.history.at(-1)?.some(Boolean) ?? false;
  }

  get canGoBack(): boolean {
    return this.history.length > 0;
  }

  shown(whole: Scale, direction = 0): Scale {
    const range = this.history.at(-1)?.[direction];
    return range ? whole.over(...range) : whole;
  }

  go(place: Place, gesture?: unknown): void {
    if (gesture !== undefined && gesture === this.gesture) this.history.pop();
    this.history.push(place);
    this.gesture = gesture;
  }

  move(directions: Directions, stretches: Stretch[], gesture?: unknown): void {
    const place = directions.map(
      (direction, at) => direction && moved(this.shown(direction.whole, at), direction, stretches[at] ?? ALL),
    );
    if (this.isZoomed || place.some(Boolean)) this.go(place, gesture);
  }

  back(): void {
    this.history.pop();
    this.gesture = undefined;
  }

  /** The places so far may lie where the other kind of scale has none. */
  toggleLogarithm(axis: "x" | "y"): void {
    this.isLogarithmic[axis] = !this.isLogarithmic[axis];
    const isKept = (_range: unknown, direction: number) => axis === "y" && direction === 0;
    this.history = this.history.map((place) => place.filter(isKept)).filter((place) => place.some(Boolean));
  }
}

function moved(shown: Scale, { whole, least = 0, isOpen, isReversed }: Direction, [from, to]: Stretch): Place[number] {
  let [low, high] = isReversed ? [shown.at(1 - to), shown.at(1 - from)] : [shown.at(from), shown.at(to)];
  if (high - low < least) {
    low = Math.max(whole.low, (low + high - least) / 2);
    high = low + least;
  }
  if (!isOpen) {
    const width = whole.fraction(high) - whole.fraction(low);
    if (width > 1 - 1e-9 || whole.low === whole.high) return undefined;
    if (low < whole.low) [low, high] = [whole.low, whole.at(width)];
    if (high > whole.high) [low, high] = [whole.at(1 - width), whole.high];
  }
  // Floats can run out, at either end.
  return low < high && Number.isFinite(high - low) ? [low, high] : [shown.low, shown.high];
}

export interface Gestures {
  zoom: Zoom;
  directions: Directions;
  changed: () => void;
  /** Is given the fractions across and down. */
  clicked?: (place: number[]) => void;
}

export function fractionsAt(surface: DOMRect, { clientX, clientY }: MouseEvent): number[] {
  return [(clientX - surface.left) / surface.width, (clientY - surface.top) / surface.height];
}

export function attachGestures(surface: HTMLElement, gestures: Gestures): void {
  const { zoom, directions, changed } = gestures;
  const move = (stretches: Stretch[], gesture?: unknown) => {
    zoom.move(directions, stretches, gesture);
    changed();
  };
  const around = (centre: number, factor: number): Stretch => [centre * (1 - factor), centre + (1 - centre) * factor];
  const wheeled = (event: WheelEvent) => {
    event.preventDefault();
    const box = surface.getBoundingClientRect();
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    const factor = 2 ** clamp(event.deltaY / DOUBLING, -2, 2);
    const isPan = Math.abs(sideways) >= Math.abs(event.deltaY);
    move(isPan ? [shifted(sideways / box.width)] : fractionsAt(box, event).map((at) => around(at, factor)), "wheel");
  };
  surface.addEventListener("wheel", wheeled, { passive: false });
  surface.onkeydown = (event) => {
    const [closer, further] = [around(0.5, 0.5), around(0.5, 2)];
    const stretches = {
      ArrowLeft: [shifted(-KEY_STEP)],
      ArrowRight: [shifted(KEY_STEP)],
      ArrowUp: [ALL, shifted(-KEY_STEP)],
      ArrowDown: [ALL, shifted(KEY_STEP)],
      "+": [closer, closer],
      "=": [closer, closer],
      "-": [further, further],
    }[event.key];
    if (!stretches || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move(stretches, "keys");
  };
  surface.onpointerdown = (event) => {
    if (event.button < 2 && !(event.target instanceof HTMLButtonElement)) drag(surface, event, gestures, move);
  };
  Object.assign(surface, { tabIndex: 0, ariaLabel: "Plot: + and - zoom, and the arrows pan" });
}

function shifted(by: number): Stretch {
  return [by, 1 + by];
}

/** It listens to the window, since a pan replaces the surface as it goes. */
function drag(
  surface: HTMLElement,
  start: PointerEvent,
  { directions, clicked }: Gestures,
  move: (stretches: Stretch[], gesture?: unknown) => void,
): void {
  const [box, ended] = [surface.getBoundingClientRect(), new AbortController()];
  const [first, isPan] = [fractionsAt(box, start), start.shiftKey || start.button === 1];
  const band = element("div", "band");
  const spanned = (event: PointerEvent) =>
    fractionsAt(box, event).map((at, direction): Stretch => {
      const ends = [clamp(at, 0, 1), first[direction] ?? 0];
      const [from, to] = [Math.min(...ends), Math.max(...ends)];
      const isLong = (to - from) * (direction ? box.height : box.width) >= SHORTEST_DRAG;
      return isLong && directions[direction] ? [from, to] : ALL;
    });
  let last = first;
  const dragged = (event: PointerEvent) => {
    const now = fractionsAt(box, event);
    if (isPan)
      move(
        now.map((at, direction) => shifted((last[direction] ?? at) - at)),
        start,
      );
    last = now;
    const [across = ALL, down = ALL] = spanned(event);
    band.style.inset = [down[0], 1 - across[1], 1 - down[1], across[0]].map((part) => `${100 * part}%`).join(" ");
    if (isPan || (across === ALL && down === ALL)) band.remove();
    else surface.append(band);
  };
  const released = (event: PointerEvent) => {
    ended.abort();
    band.remove();
    if (isPan || event.type === "pointercancel") return;
    const stretches = spanned(event);
    if (stretches.some((stretch) => stretch !== ALL)) move(stretches);
    else clicked?.(first);
  };
  window.addEventListener("pointermove", dragged, { signal: ended.signal });
  window.addEventListener("pointerup", released, { signal: ended.signal });
  window.addEventListener("pointercancel", released, { signal: ended.signal });
}
