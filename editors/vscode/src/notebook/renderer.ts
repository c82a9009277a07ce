// Runs among a notebook's outputs, and gives each live value a frame with the inspector's page in it.

import { snapshot } from "../page/snapshot";
import type { FromOutput, ToOutput } from "./protocol";

/** The page's bundle, which build.mjs puts here. */
declare const PAGE: { script: string; style: string };

interface Context {
  postMessage?: (message: FromOutput) => void;
  onDidReceiveMessage?: (listener: (message: ToOutput) => void) => void;
}

/** How long the extension may take to say that a value is live. */
const PATIENCE_MS = 5000;

const FRAME_STYLE = `body { color: var(--vscode-foreground); background: var(--vscode-editor-background);
  font: var(--vscode-font-size) var(--vscode-font-family) }
  header { order: 1 }`;

export function activate({ postMessage, onDidReceiveMessage }: Context) {
  const listeners = new Map<string, (message: ToOutput["message"]) => void>();
  onDidReceiveMessage?.(({ key, message }) => listeners.get(key)?.(message));

  async function renderOutputItem(item: { json: () => { key: string } }, holder: HTMLElement): Promise<void> {
    const { key } = item.json();
    const send = (message: FromOutput["message"]) => postMessage?.({ key, message });
    const isLive = await new Promise<boolean>((resolve) => {
      listeners.set(key, (message) => {
        if (message.kind === "found") resolve(message.isLive);
      });
      setTimeout(resolve, postMessage ? PATIENCE_MS : 0, false);
      send({ kind: "find" });
    });
    // By this name, VS Code goes on to the stored picture or text.
    if (!isLive) throw Object.assign(new Error("The value is gone."), { name: "vscode.fallbackToNextRenderer" });
    const frame = Object.assign(document.createElement("iframe"), { srcdoc: "<!DOCTYPE html>", title: "Value" });
    frame.style.cssText = "width: 100%; height: 480px; border: 0";
    frame.onload = () => {
      if (frame.contentWindow) startPage(frame.contentWindow, send);
    };
    listeners.set(key, (message) => {
      if (message.kind !== "found") frame.contentWindow?.postMessage(message, "*");
    });
    holder.replaceChildren(frame);
  }

  return { renderOutputItem };
}

function startPage(view: Window, send: (message: FromOutput["message"]) => void): void {
  const page = view.document;
  const copyTheme = () => (page.documentElement.style.cssText = document.documentElement.style.cssText);
  copyTheme();
  new MutationObserver(copyTheme).observe(document.documentElement, { attributeFilter: ["style"] });
  Object.assign(view, { acquireVsCodeApi: () => ({ postMessage: send }) });
  page.head.append(Object.assign(page.createElement("style"), { textContent: PAGE.style + FRAME_STYLE }));
  page.head.append(Object.assign(page.createElement("script"), { textContent: PAGE.script }));
  // The wheel scrolls the notebook, until the user clicks in the value.
  const passWheel = (event: WheelEvent) => {
    if (!page.hasFocus()) event.stopPropagation();
  };
  view.addEventListener("wheel", passWheel, { capture: true });
  const drawn = new MutationObserver(() =>
    // A chart paints its canvas just after it's mounted.
    setTimeout(() => {
      const canvas = page.querySelector<HTMLCanvasElement>('.stage[aria-busy="false"] canvas');
      if (!canvas?.clientWidth) return;
      drawn.disconnect();
      send({ kind: "picture", png: snapshot(view) });
    }),
  );
  drawn.observe(page.body, { subtree: true, attributeFilter: ["aria-busy"] });
}
