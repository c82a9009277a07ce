// Small tools for building the page. Strings become text nodes, so nothing here can turn a value into markup.

import type { Float } from "../protocol";

type Child = Node | string | undefined | false;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter((child) => child !== undefined && child !== false));
  return made;
}

export function button(label: Child, onclick: () => void, className = ""): HTMLButtonElement {
  return Object.assign(element("button", className, label), { onclick });
}

export function toggle(label: string, isOn: boolean, onclick: () => void): HTMLButtonElement {
  return Object.assign(button(label, onclick), { ariaPressed: String(isOn) });
}

export function menu(label: string, options: string[], chosen: string, choose: (option: string) => void): HTMLElement {
  const select = element(
    "select",
    "",
    ...options.map((option) => new Option(option, option, false, option === chosen)),
  );
  select.onchange = () => {
    choose(select.value);
  };
  return Object.assign(select, { ariaLabel: label });
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}

/** A text box. `accept` says whether it understood the text. */
export function field(label: string, value: string, accept: (text: string) => boolean): HTMLInputElement {
  const input = Object.assign(element("input"), { type: "text", value, ariaLabel: label, spellcheck: false });
  input.onchange = () => {
    input.ariaInvalid = String(!accept(input.value.trim()));
  };
  return input;
}

export function message(text: unknown): HTMLElement {
  return element("p", "message", text instanceof Error ? text.message : String(text));
}

export function themeColour(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--vscode-${name}`);
}

export function short(value: Float, digits = 6): string {
  if (typeof value === "string") return value;
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 1e9) return String(value);
  const rounded = Number(value.toPrecision(digits));
  if (!Number.isFinite(rounded)) return value.toExponential(digits - 1);
  return size < 1e-4 || size >= 10 ** Math.max(9, digits) ? rounded.toExponential() : String(rounded);
}

export function counted(count: number): string {
  return count.toLocaleString("en");
}

/** Runs `work` one call at a time. Calls made meanwhile become a single one after it. */
export function coalesced(work: () => Promise<void>): () => void {
  let calls = 0;
  const drain = async () => {
    while (calls > 0) {
      calls = 1;
      await work();
      calls--;
    }
  };
  return () => {
    if (++calls === 1) void drain();
  };
}
