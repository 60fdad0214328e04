import type { Message } from "./printer.ts";

/** The client's end of a watch. */
export interface Sink {
  readonly response: Response;
  /** Settles when the client can take more, and rejects if it has left. */
  send(messages: readonly Message[]): Promise<void>;
  /** Keeps a quiet connection open, and shows whether the client is still there, without an event. */
  idle(): Promise<void>;
  onLeave(listener: () => void): void;
  close(): Promise<void>;
  /** For a client that does not read. */
  cut(): void;
}

/** What `send` and `idle` reject with. */
export class ClientGone extends Error {}
