// Writes what goes into the VSIX to out/: the bundles, the licences of what they hold, the README and its pictures.

import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const shared = { bundle: true, minify: true, metafile: true, logLevel: "warning" };
const bundles = await Promise.all([
  build({ ...shared, entryPoints: ["src/extension.ts"], outdir: "out", platform: "node", external: ["vscode"] }),
  build({ ...shared, entryPoints: ["src/page/main.ts"], outdir: "out/page" }),
]);

// A notebook's output runs the same page, in a frame that has no address to load it from.
const [script, style] = ["js", "css"].map((ending) => readFileSync(`out/page/main.${ending}`, "utf8"));
const define = { PAGE: JSON.stringify({ script, style }) };
await build({ ...shared, entryPoints: ["src/notebook/renderer.ts"], outdir: "out/page", format: "esm", define });

const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const licences = ["../..", ...[...packages].sort()].map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `# ${packages.has(folder) ? basename(folder) : "skald"}\n\n${readFileSync(join(folder, file), "utf8")}`;
});
writeFileSync("out/LICENSES.txt", licences.join("\n\n"));

// The walkthrough shows the README's pictures too. An extension's page shows only pictures from the web, and leaves
// a broken icon for any other that has an alternative text, so that text becomes a title.
rmSync("out/pictures", { recursive: true, force: true });
mkdirSync("out/pictures");
const readme = readFileSync("README.md", "utf8").replace(/!\[(.*?)\]\((.*?)\)/g, (_picture, title, path) => {
  const packaged = `out/pictures/${basename(path)}`;
  copyFileSync(path, packaged);
  return `![](${packaged} "${title}")`;
});
writeFileSync("out/README.md", readme);
// Show Guide opens a copy, since VS Code warns of such pictures in an extension's README once it's open.
writeFileSync("out/guide.md", readme.replaceAll("](out/", "]("));
