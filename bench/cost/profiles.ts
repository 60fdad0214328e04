import { setTimeout as sleep } from "node:timers/promises";
import { apiextensions, type Client, coordination, core } from "../../client/index.ts";
import { startHook, WIDGET_DEFINITION, widgets } from "../hook.ts";

/** `reads`, `writes` and `events` are for each second. Every Lease is renewed as a leader's is. */
export type Profile = {
  readonly name: string;
  readonly watches: number;
  readonly leases: number;
  readonly reads: number;
  readonly writes: number;
  readonly events: number;
  /** The writes go to custom objects, and a WebhookController follows each with a child and a status. */
  readonly hasHook?: boolean;
};

export const PROFILES: readonly Profile[] = [
  { name: "Idle", watches: 20, leases: 0, reads: 0, writes: 0, events: 0 },
  { name: "Typical", watches: 20, leases: 1, reads: 0.5, writes: 0.1, events: 1 / 30 },
  { name: "Hook", watches: 0, leases: 0, reads: 0, writes: 0.1, events: 0, hasHook: true },
  { name: "Busy", watches: 200, leases: 5, reads: 20, writes: 5, events: 1 },
];

const OBJECTS = 20;
const READS_OF_A_CLIENT = 1;
const MAX_LATE_MS = 1500;
const RENEWAL_SECONDS = 2;
/** Go's informers reopen a watch after five to ten minutes. */
const WATCH_SECONDS = 450;

/** Starts the load, `speed` times as fast as the profile says. It goes on until the signal. */
export async function prepare(
  client: Client,
  profile: Profile,
  speed: number,
  signal: AbortSignal,
): Promise<{ failed: Promise<unknown>; assertPunctual(): void }> {
  const maps = client.resource(core.configMaps);
  const events = client.resource(core.events);
  const leases = client.resource(coordination.leases);
  const nameOf = (turn: number): string => `object-${turn % OBJECTS}`;
  const loops: Promise<void>[] = [];
  const lateness: number[] = [];

  function repeat(perSecond: number, act: (turn: number) => Promise<unknown>, phase = 0): void {
    const index = loops.length;
    const loop = async (began: number): Promise<void> => {
      for (let turn = 0; perSecond > 0; turn++) {
        const early = began + ((turn + phase) * 1000) / (perSecond * speed) - performance.now();
        lateness[index] = -early;
        if (early > 0) await sleep(early, undefined, { signal });
        signal.throwIfAborted();
        await act(turn);
      }
    };
    loops.push(loop(performance.now()));
  }

  async function openWatch(turn: number): Promise<AbortController> {
    const closer = new AbortController();
    const query = { watch: true, allowWatchBookmarks: true, fieldSelector: `metadata.name=${nameOf(turn)}` };
    const path = "/api/v1/namespaces/default/configmaps";
    const { body } = await client.send(path, { query, signal: AbortSignal.any([signal, closer.signal]) });
    body?.pipeTo(new WritableStream()).catch(() => {});
    return closer;
  }

  function write(turn: number, data: Record<string, string>, fieldManager: string): Promise<unknown> {
    const metadata = { name: nameOf(turn) };
    return profile.hasHook
      ? client.resource(widgets).apply({ metadata, spec: data }, { fieldManager })
      : maps.apply({ metadata, data }, { fieldManager });
  }

  if (profile.hasHook) {
    await client.resource(apiextensions.customResourceDefinitions).create(WIDGET_DEFINITION);
    await startHook(client, signal);
  }
  for (let turn = 0; turn < OBJECTS; turn++) await write(turn, { text: "x".repeat(2000) }, "setup");
  const watches: AbortController[] = [];
  while (watches.length < profile.watches) watches.push(await openWatch(watches.length));
  for (let index = 0; index < profile.leases; index++) {
    let lease = await leases.create({ metadata: { name: nameOf(index) }, spec: {} });
    repeat(1 / RENEWAL_SECONDS, async (turn) => {
      lease = await leases.update({ ...lease, spec: { leaseTransitions: turn } });
    });
  }
  repeat(profile.watches / WATCH_SECONDS, async (turn) => {
    watches.shift()?.abort();
    watches.push(await openWatch(turn));
  });
  // Each client waits for its answer, so one alone could not keep up with a fast clock.
  const clients = Math.ceil(profile.reads / READS_OF_A_CLIENT) || 1;
  for (let one = 0; one < clients; one++) {
    const phase = one / clients;
    repeat(profile.reads / clients, (turn) => maps.get(nameOf(turn * clients + one)), phase);
    repeat(profile.writes / clients, (turn) => write(turn * clients + one, { turn: `${turn}` }, "load"), phase);
  }
  repeat(profile.events, (turn) =>
    events.create({ metadata: { name: `event-${turn}` }, involvedObject: { namespace: "default" } }),
  );
  const assertPunctual = (): void => {
    if (lateness.some((ms) => ms > MAX_LATE_MS))
      throw new Error(`this machine cannot keep up with the load of ${profile.name}`);
  };
  return { failed: Promise.all(loops), assertPunctual };
}
