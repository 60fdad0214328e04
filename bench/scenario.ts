import type { Endpoint } from "./http.ts";
import type { Server } from "./servers.ts";

/** One run on one server. */
export type Sample = { readonly value: number; readonly p99Ms?: number; readonly cpuMs?: number };

/** A running server, and the ordinary user who does the work. */
export type Bench = {
  readonly server: Server;
  readonly user: Endpoint;
  readonly seconds: number;
  /** Run when a scenario ends. */
  readonly cleanups: (() => void)[];
};

export type Measure = {
  readonly name: string;
  readonly unit: "/s" | "ms" | "MiB";
  /** By which factor edgeplane should be better. */
  readonly target: number;
  /** The same, for server CPU per operation. */
  readonly cpuTarget?: number;
  /** The target holds only with a p99 that is no worse than the peer's. */
  readonly isBoundByDelay?: boolean;
};

export interface Scenario extends Measure {
  /** Makes what the runs share, and returns one run. */
  prepare(bench: Bench): Promise<() => Promise<Sample>>;
}
