import { setTimeout as sleep } from "node:timers/promises";
import type { Span } from "../../faults/history.ts";
import { now } from "../../faults/site.ts";
import type { Random } from "../../support/random.ts";
import type { Instance } from "../support/instance.ts";
import type { Host, Subnet } from "./network.ts";

const PATIENCE_MS = 120_000;
/** A client sees a connection end a little before the launcher reports the death, or after it has started anew. */
const SLACK_MS = 3000;

/** An instance on its machine, and the times at which its clients may lose their connections. */
export class Member {
  readonly instance: Instance;
  readonly host: Host;
  readonly outages: { start: number; end: number }[] = [];
  /** How often its workerd left the cluster because it could not keep its lease. */
  fenced = 0;

  constructor(instance: Instance, host: Host) {
    this.instance = instance;
    this.host = host;
    instance.on("fenced", () => {
      this.fenced++;
      void this.#outage(() => this.untilReady());
    });
  }

  wasOutAt(time: number): boolean {
    return this.outages.some(({ start, end }: Span) => start <= time && time <= end);
  }

  async untilReady(): Promise<void> {
    const isReady = (): Promise<boolean> =>
      fetch(`${this.instance.url}/readyz`).then(
        async (response) => (await response.text()) === "ok",
        () => false,
      );
    for (const deadline = now() + PATIENCE_MS; !(await isReady()); await sleep(100)) {
      if (now() > deadline) throw new Error(`${this.instance.url} never became ready:\n${this.instance.output}`);
    }
  }

  restart(signal: NodeJS.Signals, meanwhile?: () => unknown): Promise<void> {
    return this.#outage(async () => {
      const code = await this.instance.stop(signal);
      if (signal === "SIGTERM" && code !== 0) throw new Error(`${this.instance.url} stopped with ${code}`);
      await meanwhile?.();
      await this.instance.start();
    });
  }

  async #outage(lasting: () => Promise<void>): Promise<void> {
    const outage = { start: now() - SLACK_MS, end: Number.POSITIVE_INFINITY };
    this.outages.push(outage);
    await lasting();
    outage.end = now() + SLACK_MS;
  }
}

/** `pause` waits for a while, which is mostly longer than a lease. */
type Stage = { victim: Member; members: readonly Member[]; pause(): Promise<void>; random: Random };

async function partition(members: readonly Member[], subnets: readonly Subnet[], pause: Stage["pause"]): Promise<void> {
  for (const { host } of members) for (const subnet of subnets) host.unplug(subnet);
  await pause();
  for (const { host } of members) for (const subnet of subnets) host.plug(subnet);
}

export const FAULTS: Readonly<Record<string, (stage: Stage) => Promise<void>>> = {
  "kill -9 and an erased disk": ({ victim, pause }) =>
    victim.restart("SIGKILL", () => {
      victim.instance.eraseDisk();
      return pause();
    }),

  async SIGSTOP({ victim, pause }) {
    victim.instance.signal("SIGSTOP");
    await pause();
    victim.instance.signal("SIGCONT");
  },

  "cut off from its peers": ({ victim, pause }) => partition([victim], ["peers"], pause),
  "cut off from the bucket": ({ victim, pause }) => partition([victim], ["bucket"], pause),

  async "a rolling restart"({ members }) {
    for (const member of members) await member.restart("SIGTERM");
  },

  "kill -9": ({ victim }) => victim.restart("SIGKILL"),
  "cut off from both": ({ victim, pause }) => partition([victim], ["peers", "bucket"], pause),
  "all cut off from the bucket": ({ members, pause }) => partition(members, ["bucket"], pause),
};
