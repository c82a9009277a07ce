// Writes what goes into the VSIX to out/: the two bundles, the licences of what they hold, the README and its pictures.

import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const PICTURE = /(?<=\]\()[^)]+\.png(?=\))/g;

const shared = { bundle: true, minify: true, metafile: true, logLevel: "warning" };
const bundles = await Promise.all([
  build({ ...shared, entryPoints: ["src/extension.ts"], outdir: "out", platform: "node", external: ["vscode"] }),
  build({ ...shared, entryPoints: ["src/page/main.ts"], outdir: "out/page" }),
]);

const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const licences = ["../..", ...[...packages].sort()].map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `# ${packages.has(folder) ? basename(folder) : "skald"}\n\n${readFileSync(join(folder, file), "utf8")}`;
});
writeFileSync("out/LICENSES.txt", licences.join("\n\n"));

// The walkthrough shows the README's pictures.
const readme = readFileSync("README.md", "utf8");
rmSync("out/pictures", { recursive: true, force: true });
mkdirSync("out/pictures");
for (const path of readme.match(PICTURE)) copyFileSync(path, join("out/pictures", basename(path)));

// An extension's page loads no picture from the extension's own folder.
const inlined = readme.replace(PICTURE, (path) => `data:image/png;base64,${readFileSync(path, "base64")}`);
writeFileSync("out/README.md", inlined);
