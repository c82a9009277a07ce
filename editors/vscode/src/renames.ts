// Works out what was renamed or moved, for all that the extension remembers by name.

import { posix } from "node:path";

/** A data file's path, with quotes or without, as an input names it. A column's name may follow. */
const MENTION = /@(?:"([^"]+)"|((?:\.{0,2}\/|[\p{L}\p{N}])[\p{L}\p{N}_+./-]*))/gu;
const BARE = /^(?:\.{0,2}\/|[\p{L}\p{N}])[\p{L}\p{N}_+./-]*$/u;
const WITH_COLUMN = /^(.*?\.(?:csv|tsv|xlsx|npz))(\.\w+)$/i;

/** A file or a folder, by the paths of its URIs. */
export interface Move {
  from: string;
  to: string;
}

export interface Definition {
  name: string;
  /** Its type or its parameters. */
  detail: string;
}

/** From a file's definitions, in order, at two times: a name that has gone is renamed if a like one has its place. */
export function renamesBetween(old: Definition[], now: Definition[]): Map<string, string> {
  const unmatched = (own: Definition[], other: Definition[]) => {
    const [surviving, byPlace] = [new Set(other.map(({ name }) => name)), new Map<string, string[]>()];
    let predecessor = "";
    for (const { name, detail } of own) {
      const place = `${predecessor} ${detail}`;
      if (surviving.has(name)) predecessor = name;
      else byPlace.set(place, [...(byPlace.get(place) ?? []), name]);
    }
    return byPlace;
  };
  const arrived = unmatched(now, old);
  const pairs = [...unmatched(old, now)].flatMap(([place, gone]) => {
    const successors = arrived.get(place) ?? [];
    return successors.length === gone.length ? gone.map((name, at) => [name, successors[at] ?? name] as const) : [];
  });
  return new Map(pairs);
}

export function pathAfter(moves: Move[], path: string): string {
  const move = moves.find(({ from }) => path === from || path.startsWith(`${from}/`));
  return move ? move.to + path.slice(move.from.length) : path;
}

/** An input of the file at `owner`, with its `@` paths as they must be after the moves. */
export function inputAfter(moves: Move[], owner: string, text: string): string {
  const [folder, newFolder] = [posix.dirname(owner), posix.dirname(pathAfter(moves, owner))];
  return text.replace(MENTION, (mention: string, quoted?: string, bare?: string) => {
    const [, path = quoted ?? bare ?? "", column = ""] = WITH_COLUMN.exec(bare ?? "") ?? [];
    const target = posix.resolve(folder, path);
    const newTarget = pathAfter(moves, target);
    if (newTarget === target && (folder === newFolder || posix.isAbsolute(path))) return mention;
    const route = posix.isAbsolute(path) ? newTarget : posix.relative(newFolder, newTarget);
    return `@${BARE.test(route) ? route : `"${route}"`}${column}`;
  });
}
