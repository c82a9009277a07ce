// What the extension remembers between sessions: a list of recent things, under the version of its format.

import type { Memento } from "vscode";

const VERSION = 1;

interface Envelope<T> {
  version: unknown;
  items: T[];
}

/** A list stored in another version's format is left untouched, and this one then lasts only for the session. */
export class Stored<T> {
  private kept: T[] = [];

  constructor(
    private readonly memento: Pick<Memento, "get" | "update">,
    private readonly key: string,
    private readonly capacity: number,
  ) {
    const found = this.read();
    if (found?.version === VERSION) this.kept = found.items;
  }

  /** The newest first. */
  get items(): readonly T[] {
    return this.kept;
  }

  /** Drops the items that are `outdated`, and puts `added` first. */
  async replace(outdated: (item: T) => boolean, ...added: T[]): Promise<void> {
    this.kept = [...added, ...this.kept.filter((item) => !outdated(item))].slice(0, this.capacity);
    const found = this.read();
    if (found === undefined || found.version === VERSION)
      await this.memento.update(this.key, { version: VERSION, items: this.kept });
  }

  private read(): Envelope<T> | undefined {
    return this.memento.get(this.key);
  }
}
