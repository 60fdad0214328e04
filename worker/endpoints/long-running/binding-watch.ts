import type { Clock } from "../../../machinery/clock.ts";
import { keyOf } from "../../../machinery/store/keys.ts";
import { BINDABLE, boundUntil } from "../../auth/tokens/bindings.ts";
import type { Binding } from "../../auth/tokens/credential.ts";
import type { Call } from "../../contracts/call.ts";
import type { Watch } from "../../contracts/store.ts";

/** Follows the object that a watch's token is bound to. Polling it would keep an idle store awake. */
export class BindingWatch {
  readonly #source: Watch;
  readonly #now: Clock;
  readonly #end: () => void;
  #until = Number.POSITIVE_INFINITY;
  #isClosed = false;

  /** Calls `end` when the object is gone, or can no longer be followed. */
  constructor(call: Call, binding: Binding, end: () => void) {
    const resource = BINDABLE[binding.kind];
    const range = { prefix: keyOf(resource, binding.namespace, binding.name) };
    this.#source = call.cluster.storeOf(resource).watch(range, undefined, true);
    this.#now = call.now;
    this.#end = end;
    this.#follow(call, binding).then(end, end);
  }

  /** Call at intervals. It also notices when an object that a finalizer holds has been deleted for too long. */
  beat(): void {
    if (this.#until <= this.#now()) this.#end();
    this.#source.checkLiveness();
  }

  close(): void {
    this.#isClosed = true;
    this.#source.close();
  }

  /** Each read comes after the source has connected, so no change falls between the two. */
  async #follow(call: Call, binding: Binding): Promise<void> {
    await this.#source.connect();
    while (!this.#isClosed) {
      this.#until = await boundUntil(call, binding);
      if (this.#until <= this.#now()) return;
      await this.#source.take();
    }
  }
}
