// The area that views draw in. A view stays until its successor is ready, so that a new value doesn't flicker.

import { element, message } from "./dom";

/** What a view is given to draw with. */
export interface Stage {
  width: number;
  height: number;
  /** Puts the view's elements on the page, unless another view has been asked for since. */
  mount: (...content: HTMLElement[]) => boolean;
  /** Aborted when another view is asked for. */
  signal: AbortSignal;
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

  async play(draw: Draw): Promise<void> {
    this.current.abort();
    const { signal } = (this.current = new AbortController());
    this.draw = draw;
    const mount = (...content: HTMLElement[]) => {
      if (!signal.aborted) this.root.replaceChildren(...content);
      return !signal.aborted;
    };
    this.root.ariaBusy = "true";
    try {
      await draw({
        width: this.root.offsetWidth,
        height: this.root.offsetHeight,
        mount,
        signal,
        redraw: () => void this.play(draw),
      });
    } catch (error) {
      mount(message(error));
    }
    if (!signal.aborted) this.root.ariaBusy = "false";
  }

  say(text: unknown): void {
    void this.play(({ mount }) => void mount(message(text)));
  }
}
