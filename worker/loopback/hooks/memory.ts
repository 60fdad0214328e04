import { NoRoom } from "../../../controllers/webhook/context.ts";
import type { Lease, Share } from "../../contracts/share.ts";

/** What a sync takes besides its objects. */
const BASE_BYTES = 16 * 1024;
/** For each character of JSON: the text, the objects that it stands for, and the bytes on their way. */
const BYTES_PER_CHARACTER = 4;

function bytesFor(characters: number): number {
  return BASE_BYTES + BYTES_PER_CHARACTER * characters;
}

/** What one sync holds of the share of its controller's tenant, so that a provider's hook that hangs takes only one share. */
export class SyncMemory implements Disposable {
  readonly #share: Share;
  #lease: Lease;
  #characters = 0;

  private constructor(share: Share, lease: Lease) {
    this.#share = share;
    this.#lease = lease;
  }

  static async hold(share: Share): Promise<SyncMemory> {
    return new SyncMemory(share, await share.syncs.hold(BASE_BYTES));
  }

  /** It throws instead of waiting, so that a sync for which there is no room lets go of all that it has. */
  growTo(characters: number): void {
    if (characters <= this.#characters) return;
    this.#lease[Symbol.dispose]();
    const lease = this.#share.syncs.tryHold(bytesFor(characters));
    if (!lease) throw new NoRoom();
    [this.#lease, this.#characters] = [lease, characters];
  }

  /** An answer must not be thrown away. A small one is let in, and a large one waits under the lease that it was read with. */
  async admitAnswer(characters: number, reading: Lease | undefined): Promise<void> {
    if (characters <= this.#characters) return;
    this.#characters = characters;
    if (!reading) return this.#lease.resize(bytesFor(characters));
    reading.resize(characters);
    this.#lease[Symbol.dispose]();
    this.#lease = await this.#share.syncs.hold(bytesFor(characters));
  }

  [Symbol.dispose](): void {
    this.#lease[Symbol.dispose]();
  }
}
