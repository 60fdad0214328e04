import type { Lease, RequestMemory, Share } from "../../contracts/share.ts";

/** The limit on requests in flight covers this much for each. */
const FREE_BYTES = 24 * 1024;

/** Whoever serves a request disposes of this when its work has ended. */
export class HeldByRequest implements RequestMemory, Disposable {
  #lease: Lease | undefined;
  #bytes = FREE_BYTES;
  /** A request that reads side by side waits once. */
  #waiting: Promise<void> | undefined;

  tryHold(share: Share, bytes: number): boolean {
    if (bytes <= this.#bytes) return true;
    const more = !this.#waiting && share.objects.tryHold(this.#lease ? bytes - this.#bytes : bytes);
    if (!more) return false;
    more.resize(bytes);
    this.#adopt(more, bytes);
    return true;
  }

  async hold(share: Share, bytes: number): Promise<void> {
    while (this.#waiting) await this.#waiting;
    if (this.tryHold(share, bytes)) return;
    this.#adopt(undefined, FREE_BYTES);
    this.#waiting = share.objects
      .hold(bytes)
      .then((lease) => this.#adopt(lease, bytes))
      .finally(() => {
        this.#waiting = undefined;
      });
    await this.#waiting;
  }

  /** A watch goes on reading under its call, and takes room for that elsewhere. */
  [Symbol.dispose](): void {
    this.#adopt(undefined, Number.POSITIVE_INFINITY);
  }

  #adopt(lease: Lease | undefined, bytes: number): void {
    if (this.#bytes === Number.POSITIVE_INFINITY) return void lease?.[Symbol.dispose]();
    this.#lease?.[Symbol.dispose]();
    this.#lease = lease;
    this.#bytes = bytes;
  }
}
