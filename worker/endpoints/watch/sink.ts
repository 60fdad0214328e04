import type { Channel, Packet } from "../response/outflow.ts";
import type { Message } from "./printer.ts";

/** The client's end of a watch. */
export interface Sink extends Channel {
  readonly response: Response;
  /** Sinks of one kind make the same packet of the same messages. */
  readonly kind: "http" | "socket";
  pack(messages: readonly Message[]): Packet;
  /** Keeps a quiet connection open without an event, if its framing has a way to. */
  readonly filler: Packet | undefined;
  onLeave(listener: () => void): void;
  close(): Promise<void>;
}
