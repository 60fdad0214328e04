import { printable } from "../table.ts";
import type { Snapshot } from "./file.ts";

const TERMINAL_MS = 100;
const LOG_MS = 5000;

/** Counts a snapshot's objects as they pass. A terminal sees one line change; a log gets a line now and then. */
export class Progress {
  readonly #total: number | undefined;
  #objects = 0;
  #bytes = 0;

  constructor(total?: number) {
    this.#total = total;
  }

  through({ header, items }: Snapshot): Snapshot {
    return { header, items: this.#counted(items) };
  }

  toString(): string {
    const share = this.#total !== undefined && this.#objects < this.#total ? ` of ${this.#total}` : "";
    return `${this.#objects}${share} objects, ${(this.#bytes / 2 ** 20).toFixed(1)} MiB`;
  }

  async *#counted(items: AsyncIterable<string>): AsyncGenerator<string> {
    const { stderr } = process;
    const show = (): boolean => stderr.write(stderr.isTTY ? `\r\x1b[K${this}` : `${this}\n`);
    const timer = setInterval(show, stderr.isTTY ? TERMINAL_MS : LOG_MS).unref();
    try {
      for await (const line of items) {
        this.#objects++;
        this.#bytes += Buffer.byteLength(line);
        yield line;
      }
    } finally {
      clearInterval(timer);
      if (stderr.isTTY) stderr.write("\r\x1b[K");
    }
  }
}

export function reportSkipped(skipped: ReadonlyMap<string, number>): void {
  for (const [reason, count] of skipped) console.error(`warning: left out ${count} ${printable(reason)}`);
}
