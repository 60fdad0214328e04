// The clients of a tenant whose stores are replaced under them. Revisions jump there, so each client looks after objects
// of its own: what was acknowledged must be there and be audited, and what was refused must not.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Answer, Api, Body } from "../support/api.ts";
import { configMaps, NAMESPACES, WIDGETS, widget } from "../support/objects.ts";
import type { Random } from "../support/random.ts";
import type { History, Receipt } from "./history.ts";
import { attempt, eitherWorker } from "./site.ts";

export const KINDS = {
  configMaps: { path: configMaps(), content: {} },
  secrets: { path: `${NAMESPACES}/default/secrets`, content: { stringData: { password: "a" } } },
  widgets: { path: WIDGETS, content: widget("") },
};
type Kind = (typeof KINDS)[keyof typeof KINDS];

const MAX_PAUSE_MS = 60;
const CLOCK_SLACK_MS = 1000;

function outcomeOf(answer: Answer | undefined): Receipt["outcome"] {
  if (!answer) return "unknown";
  if (answer.status < 300) return "done";
  return answer.status < 500 || answer.headers.has("retry-after") ? "refused" : "unknown";
}

export class Receipts {
  readonly #history: History;
  #unaudited: { receipt: Receipt; sentAt: number }[] = [];
  readonly api: Api;

  constructor(api: Api, history: History) {
    this.api = api;
    this.#history = history;
  }

  /** Takes one object from its creation to its deletion. */
  async cycle({ path, content }: Kind, random: Random): Promise<void> {
    const tag = randomUUID();
    const find = (): Promise<Body[]> =>
      this.#read(`${path}?labelSelector=tag=${tag}`, random).then(({ items }) => items);
    const body = { ...content, metadata: { generateName: "o-", labels: { tag } } };
    const { found } = await this.#send("create", path, body, random);
    found.push((await find()).length);
    await sleep(random.below(MAX_PAUSE_MS));
    let objects = await find();
    found.push(objects.length);
    while (objects.length) {
      const deletion = await this.#send("delete", `${path}/${objects[0].metadata.name}`, undefined, random);
      objects = await find();
      deletion.found.push(objects.length);
    }
    await sleep(random.below(MAX_PAUSE_MS));
  }

  /** Looks up the events of the writes that have been answered since the last time. */
  async audit(random: Random): Promise<void> {
    const due = this.#unaudited.splice(0);
    if (due.length === 0) return;
    const since = new Date(Math.min(...due.map(({ sentAt }) => sentAt)) - CLOCK_SLACK_MS).toISOString();
    const events: Body[] = [];
    let token = "";
    do {
      const page = await this.#read(
        `/audit?code=2xx&verb=create&verb=delete&limit=1000&since=${since}&continue=${token}`,
        random,
      );
      events.push(...page.items);
      token = page.metadata.continue;
    } while (token);
    const byId = Map.groupBy(events, ({ auditID }) => auditID);
    for (const { receipt } of due) receipt.audited = byId.get(receipt.auditId)?.length ?? 0;
  }

  async #send(verb: Receipt["verb"], path: string, body: unknown, random: Random): Promise<Receipt> {
    const [auditId, sentAt] = [randomUUID(), Date.now()];
    const headers = { ...eitherWorker(random), "audit-id": auditId };
    const request = this.api.send(verb === "create" ? "POST" : "DELETE", path, body, headers);
    const outcome = outcomeOf(await attempt(this.#history, [200, 201, 429, 503], request));
    const receipt = { auditId, verb, outcome, found: [] };
    this.#history.receipts.push(receipt);
    this.#unaudited.push({ receipt, sentAt });
    if (outcome !== "done") await sleep(MAX_PAUSE_MS);
    return receipt;
  }

  async #read(path: string, random: Random): Promise<Body> {
    for (;;) {
      const answer = await attempt(this.#history, [200], this.api.get(path, eitherWorker(random)));
      if (answer) return answer.body;
    }
  }
}
