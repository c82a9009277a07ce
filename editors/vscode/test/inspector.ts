// The inspector's page, driven as a user would.

import { isDeepStrictEqual } from "node:util";
import { editor, until } from "./editor";

export const inside = (selector: string) => editor.inspector.locator(selector);
export const view = (name: string) => editor.inspector.getByRole("tab", { name }).click();
export const press = (name: string) => editor.inspector.getByRole("button", { name, exact: true }).click();

export async function inspect(code: string, title = "Inspect"): Promise<void> {
  await editor.runAt(code, title);
  await inside("h1").filter({ hasText: code }).waitFor();
}

export async function type(label: string, text: string): Promise<void> {
  const box = editor.inspector.getByLabel(label, { exact: true });
  await box.fill(text);
  await box.press("Enter");
}

export async function expectPixels(expected: string[]): Promise<void> {
  const pixels = () =>
    inside("canvas.picture").evaluate((canvas: HTMLCanvasElement) => {
      const bytes = [...(canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [])];
      return Array.from({ length: bytes.length / 4 }, (_, pixel) => bytes.slice(4 * pixel, 4 * pixel + 3).join());
    });
  await until(pixels, (seen) => isDeepStrictEqual(seen, expected), expected.join(" "));
}

/** Points at the middle of a chart until its legend's values match. */
export async function expectReadout(matches: (values: number[]) => boolean, expected: string): Promise<void> {
  const look = async () => {
    await inside(".u-over").hover();
    return (await inside(".u-value").allInnerTexts()).map(Number);
  };
  await until(look, matches, expected);
}
