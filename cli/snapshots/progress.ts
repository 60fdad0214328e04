import type { Snapshot } from "../../client/snapshot.ts";
import { StatusLine } from "../status-line.ts";
import { printable } from "../table.ts";

/** Counts a snapshot's objects as they pass. */
export class Progress {
  readonly #tenant: string;
  readonly #total: number | undefined;
  #objects = 0;
  #bytes = 0;

  constructor(tenant: string, total?: number) {
    this.#tenant = tenant;
    this.#total = total;
  }

  through({ header, items }: Snapshot): Snapshot {
    return { header, items: this.counted(items) };
  }

  toString(): string {
    const share = this.#total !== undefined && this.#objects < this.#total ? ` of ${this.#total}` : "";
    return `${this.#objects}${share} objects, ${(this.#bytes / 2 ** 20).toFixed(1)} MiB`;
  }

  async *counted(items: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string> {
    const status = new StatusLine(() => `${this.#tenant}: ${this}`);
    try {
      for await (const line of items) {
        this.#objects++;
        this.#bytes += Buffer.byteLength(line);
        yield line;
      }
    } finally {
      status.end();
    }
  }
}

export function reportSkipped(skipped: ReadonlyMap<string, number>): void {
  for (const [reason, count] of skipped) console.error(`warning: left out ${count} ${printable(reason)}`);
}
