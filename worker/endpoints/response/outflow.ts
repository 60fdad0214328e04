import { messageOf } from "../../../machinery/text.ts";
import type { Lease, Share, Stream } from "../../contracts/share.ts";

/** What is written at once: bytes of a body, or whole messages of a WebSocket. */
export type Packet = Uint8Array | readonly (string | Uint8Array)[];

/** The client's end of an answer that streams. */
export interface Channel {
  /** Settles when the client can take more, and rejects if it has left. */
  write(packet: Packet): Promise<void>;
  /** For a client that does not read. */
  cut(): void;
}

/** How to come by a packet that is too large to be made before there is room for it. */
export interface Recipe {
  /** The bytes that making it takes. With 0 it waits for nobody. */
  readonly room: number;
  make(): Promise<Packet>;
  /** Gives the same packet once more. With it, nothing has to be kept for a client that has stopped reading. */
  readonly remake?: () => Promise<Packet>;
  /** Others are sent the same buffer. Any other is freed once it has been sent. */
  readonly isShared?: boolean;
}

/** What a send rejects with when the client has left or was cut off. */
export class ClientGone extends Error {}

/** Every open stream can hold this much at once. */
const SMALL_BYTES = 4 * 1024;
/** The runtime buffers a number of writes for each connection, so smaller ones leave it less. */
const SLICE_BYTES = 16 * 1024;
/** Among many clients that may never read, one gets these until it has taken more than the kernel would buffer. */
const THIN_SLICE_BYTES = 2 * 1024;
const KERNEL_BYTES = 6 * 1024 * 1024;
const TICK_MS = 100;
/** For so many ticks, a client may keep room that others are waiting for, if it reads at all. */
const GRACE_TICKS = 10;
const MICROSECONDS_PER_WRITE = 20;
const BYTES_PER_MICROSECOND = 1000;

export function lengthOf(packet: Packet): number {
  return packet instanceof Uint8Array ? packet.length : packet.reduce((sum, { length }) => sum + length, 0);
}

/** The collector would let a hundred megabytes of buffers gather first. */
function free(packet: Packet | undefined): void {
  if (packet instanceof Uint8Array) (packet.buffer as ArrayBuffer).transfer(0);
}

async function digestOf(bytes: Uint8Array): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-1", bytes)).toBase64();
}

/** A body that can be written to. Only a stream of the runtime's own takes bytes without a call into the isolate. */
export function openBody(length?: number): Channel & { readonly readable: ReadableStream; close(): Promise<void> } {
  const { readable, writable } = length === undefined ? new IdentityTransformStream() : new FixedLengthStream(length);
  const writer = writable.getWriter();
  return {
    readable,
    write: (packet) => writer.write(packet as Uint8Array),
    close: () => writer.close(),
    cut: () => void writer.abort("the answer was cut off before its client had read it").catch(() => {}),
  };
}

/** Sends one answer to its client, in the tenant's share of memory, however slowly the client reads. */
export class Outflow {
  readonly #share: Share;
  readonly #stream: Stream;
  readonly #channel: Channel;
  /** Made when first needed: most watches never wait for room. */
  #ending: AbortController | undefined;
  /** In a field, so that a timer can let go of it. */
  #held: { readonly packet: Packet; readonly lease: Lease } | undefined;
  #interrupt: ((error: Error) => void) | undefined;
  #isShared = false;
  #isCut = false;
  #writes = 0;
  #written = 0;

  constructor(share: Share, stream: Stream, channel: Channel) {
    this.#share = share;
    this.#stream = stream;
    this.#channel = channel;
  }

  /** Names the write that is waiting for the client, if one is. */
  get pendingWrite(): number | undefined {
    return this.#interrupt && this.#writes;
  }

  /** For a small packet. */
  async sendNow(packet: Packet): Promise<void> {
    const length = lengthOf(packet);
    this.#stream.add(length);
    await this.#write(packet);
    this.#stream.add(-length);
  }

  /** Nothing, unless there is a packet, and memory to spare for it. */
  trySend(packet: Packet | undefined): Promise<void> | undefined {
    return packet && this.#stream.hasSpare(lengthOf(packet)) ? this.sendNow(packet) : undefined;
  }

  async send({ room, make, remake, isShared = false }: Recipe): Promise<void> {
    this.#isShared = isShared;
    await this.#make(room, make);
    await this.#drain(room, remake);
  }

  /** For a packet that was made under room of the caller's. */
  sendMade(packet: Packet, { room, remake }: Omit<Recipe, "make">): Promise<void> {
    this.#isShared = false;
    this.#held = { packet, lease: this.#share.pages.force(lengthOf(packet)) };
    return this.#drain(room, remake);
  }

  /** Closing waits for the client as a write does. */
  finish(close: () => Promise<void>): Promise<void> {
    return this.#await(close);
  }

  /** Ends every send, now and later. */
  cut(): void {
    this.#isCut = true;
    this.#ending?.abort();
    this.#channel.cut();
    this.#interrupt?.(new ClientGone());
  }

  async #make(room: number, make: Recipe["make"]): Promise<void> {
    if (this.#isCut) throw new ClientGone();
    this.#ending ??= new AbortController();
    const options = { maxWaitMs: Number.POSITIVE_INFINITY, signal: this.#ending.signal };
    const { pages } = this.#share;
    const lease = room ? await pages.hold(room, options).catch(() => Promise.reject(new ClientGone())) : pages.force(0);
    try {
      this.#held = { packet: await make(), lease };
      lease.resize(this.#length);
    } catch (error) {
      lease[Symbol.dispose]();
      throw error;
    }
  }

  get #length(): number {
    return lengthOf(this.#held?.packet ?? []);
  }

  #letGo(): void {
    this.#held?.lease[Symbol.dispose]();
    this.#held = undefined;
  }

  async #drain(room: number, remake: Recipe["remake"]): Promise<void> {
    const length = this.#length;
    try {
      if (length === 0) return;
      const isSmall = length <= SMALL_BYTES;
      if (isSmall) this.#stream.add(length);
      // The runtime copies what is written. Keeping the room meanwhile is what paces a fan-out.
      if (!isSmall && this.#isShared && this.#stream.hasSpare(length)) await this.#writeWhole(length, TICK_MS);
      else if (isSmall || this.#stream.tryAdd(length)) await this.#writeWhole(length, 0);
      else if (remake && this.#held?.packet instanceof Uint8Array) await this.#writeSlices(length, room, remake);
      else await this.#writeWhole(length, GRACE_TICKS * TICK_MS);
    } finally {
      this.#letGo();
    }
  }

  /** After `graceMs`, or at once if the caller has counted it, the packet is the stream's, which can be evicted. */
  async #writeWhole(length: number, graceMs: number): Promise<void> {
    const packet = this.#held?.packet ?? [];
    const writing = this.#write(packet);
    const handOver = (): void => {
      this.#letGo();
      this.#stream.add(length);
    };
    const timer = graceMs ? setTimeout(handOver, graceMs) : null;
    if (!graceMs) this.#letGo();
    await writing.finally(() => clearTimeout(timer));
    if (!this.#held) this.#stream.add(-length);
    if (!this.#isShared && length > SMALL_BYTES) free(packet);
  }

  /** A write keeps the whole buffer that it is a view of, so each slice is a copy. */
  async #writeSlices(length: number, room: number, remake: Recipe["make"]): Promise<void> {
    const bytes = (): Uint8Array => this.#held?.packet as Uint8Array;
    let digest: Promise<string> | undefined;
    for (let offset = 0; offset < length; ) {
      if (!this.#held) {
        await this.#make(room, remake);
        if ((await digestOf(bytes())) !== (await digest)) {
          this.cut();
          throw new ClientGone();
        }
      }
      const timer = this.#whenStalled(() => {
        digest ??= digestOf(bytes());
        if (!this.#isShared) free(bytes());
        this.#letGo();
      });
      try {
        while (this.#held && offset < length) {
          const isThin = this.#written < KERNEL_BYTES && this.#stream.isInCrowd();
          const slice = bytes().slice(offset, offset + (isThin ? THIN_SLICE_BYTES : SLICE_BYTES));
          offset += slice.length;
          await this.sendNow(slice);
          free(slice);
        }
      } finally {
        clearInterval(timer);
      }
    }
    if (!this.#isShared) free(this.#held?.packet);
  }

  #whenStalled(letGo: () => void): ReturnType<typeof setInterval> {
    let [ticks, writes] = [0, this.#writes + 1];
    const timer = setInterval(() => {
      const [isStalled, isLate] = [writes === this.#writes, ++ticks >= GRACE_TICKS];
      writes = this.#writes;
      if (!(this.#share.pages.isContended ? isStalled || isLate : isStalled && isLate)) return;
      clearInterval(timer);
      letGo();
    }, TICK_MS);
    return timer;
  }

  #write(packet: Packet): Promise<void> {
    const length = lengthOf(packet);
    this.#written += length;
    this.#share.charge(MICROSECONDS_PER_WRITE + length / BYTES_PER_MICROSECOND);
    return this.#await(() => this.#channel.write(packet));
  }

  #await(client: () => Promise<void>): Promise<void> {
    if (this.#isCut) return Promise.reject(new ClientGone());
    this.#writes++;
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    this.#interrupt = reject;
    client().then(
      () => {
        this.#interrupt = undefined;
        resolve();
      },
      (error) => reject(new ClientGone(messageOf(error))),
    );
    return promise;
  }
}
