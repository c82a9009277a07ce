// The area that views draw in. A view stays until its successor is ready, so that a new value doesn't flicker.

import { coalesced, element, message } from "./dom";

/** What a view is given to draw with. */
export interface Stage {
  width: number;
  height: number;
  /** Puts the view's elements on the page, unless another view has been asked for since. */
  mount: (...content: HTMLElement[]) => boolean;
  /** Aborted when another view is asked for. */
  signal: AbortSignal;
  /** Calls that come while it draws become one. */
  redraw: () => void;
}

type Draw = (stage: Stage) => Promise<void> | void;

export class Viewport {
  readonly root = element("section", "stage");
  private current = new AbortController();
  private draw: Draw | undefined;

  constructor() {
    const redraw = () => void (this.draw && this.play(this.draw));
    new ResizeObserver(redraw).observe(this.root, { box: "border-box" });
    // The editor sets the theme's colours as variables on the root element.
    new MutationObserver(redraw).observe(document.documentElement, { attributeFilter: ["style"] });
  }

  play(draw: Draw): Promise<void> {
    this.draw = draw;
    const redraw = coalesced(() => (this.draw === draw ? this.run(draw, redraw) : Promise.resolve()));
    return this.run(draw, redraw);
  }

  say(text: unknown): void {
    void this.play(({ mount }) => void mount(message(text)));
  }

  private async run(draw: Draw, redraw: () => void): Promise<void> {
    this.current.abort();
    const { signal } = (this.current = new AbortController());
    const mount = (...content: HTMLElement[]) => {
      if (signal.aborted) return false;
      const focused = this.root.contains(document.activeElement) && document.activeElement;
      this.root.replaceChildren(...content);
      // A view may go on building itself once it knows its size.
      if (focused) queueMicrotask(this.focusLike.bind(this, focused));
      return true;
    };
    this.root.ariaBusy = "true";
    try {
      await draw({ width: this.root.offsetWidth, height: this.root.offsetHeight, mount, signal, redraw });
    } catch (error) {
      mount(message(error));
    }
    if (!signal.aborted) this.root.ariaBusy = "false";
  }

  /** So that the keyboard keeps its place in a view that is drawn again. */
  private focusLike(old: Element): void {
    const nameOf = (control: Element) => control.ariaLabel ?? control.textContent;
    const controls = [...this.root.querySelectorAll<HTMLElement>("button, select, [tabindex]")];
    controls.find((control) => nameOf(control) === nameOf(old))?.focus({ preventScroll: true });
  }
}
