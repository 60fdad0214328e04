import { NoRoom } from "../../../controllers/webhook/context.ts";
import type { Lease, Share } from "../../contracts/share.ts";

/** What a sync takes besides its objects. */
const BASE_BYTES = 16 * 1024;
/** For each character of JSON: the text, the objects that it stands for, and the bytes on their way. */
const BYTES_PER_CHARACTER = 4;

/** What one sync holds of its tenant's share of memory. */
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

  /** It throws `refusal` instead of waiting, so that a sync for which there is no room lets go of all that it has. */
  growTo(characters: number, refusal: () => Error = () => new NoRoom()): void {
    if (characters <= this.#characters) return;
    this.#lease[Symbol.dispose]();
    const lease = this.#share.syncs.tryHold(BASE_BYTES + BYTES_PER_CHARACTER * characters);
    if (!lease) throw refusal();
    [this.#lease, this.#characters] = [lease, characters];
  }

  [Symbol.dispose](): void {
    this.#lease[Symbol.dispose]();
  }
}
