// What an operator does to a tenant, or to the server, while it is in use. A crash may come in the middle of each.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writePrivate } from "../../cli/serve/files.ts";
import { idOfSecret } from "../../machinery/trust.ts";
import type { Answer, Api, Body } from "../support/api.ts";
import { TENANTS } from "../support/identity.ts";
import type { Random } from "../support/random.ts";
import type { FaultyServer } from "./faulty-server.ts";
import type { History } from "./history.ts";
import { attempt } from "./site.ts";

const MOVE_ATTEMPTS = 50;

function achieve({ achieved }: History, what: string): void {
  achieved[what] = (achieved[what] ?? 0) + 1;
}

async function insist(history: History, expected: readonly number[], send: () => Promise<Answer>): Promise<Answer> {
  for (;;) {
    const answer = await attempt(history, expected, send());
    if (answer) return answer;
  }
}

/** The snapshot is read once the restore has begun, so it must hold every write that was ever acknowledged. */
export async function restore({ root }: FaultyServer, { name }: Api, history: History, random: Random): Promise<void> {
  const step = (query: string, body?: unknown, expected = [200]): Promise<Answer> =>
    insist(history, expected, () => root.post(`${TENANTS}/${name}/restore?step=${query}`, body));
  async function page(cursor?: unknown): Promise<Body> {
    const read = async (): Promise<Answer> => {
      const response = await root.fetch(`${TENANTS}/${name}/snapshot`, {
        method: "POST",
        body: JSON.stringify(cursor),
      });
      const [head = "", ...items] = (await response.text()).split(/(?<=\n)/);
      return {
        status: response.status,
        headers: response.headers,
        body: { ...JSON.parse(head), items: items.join("") },
      };
    };
    return (await insist(history, [200], read)).body;
  }

  const { id } = (await step("begin", (await page()).header)).body;
  for (let [{ next }, batch] = [await page(), 0]; next; batch++) {
    const read = await page(next);
    if (read.items) await step(`fill&id=${id}&batch=${batch}`, read.items);
    next = read.next;
  }
  const isFinished = !history.achieved.restores || !random.oneIn(4);
  await step(`${isFinished ? "finish" : "abandon"}&id=${id}`);
  achieve(history, isFinished ? "restores" : "abandoned restores");
}

/** The group is empty now and then, and only then may it move. */
export async function moveWidgets({ root }: FaultyServer, { name }: Api, history: History): Promise<void> {
  const path = `${TENANTS}/${name}`;
  const ownStores = (await insist(history, [200], () => root.get(path))).body.spec.ownStores?.length
    ? []
    : ["example.com"];
  for (let tries = 0; tries < MOVE_ATTEMPTS; tries++) {
    const { status } = await insist(history, [200, 422], () => root.patch(path, "merge", { spec: { ownStores } }));
    if (status === 200) return achieve(history, "moves");
    await sleep(10);
  }
}

/** The former secrets are never retired, so the clients' tokens stay good. */
export async function rotateSecret({ root, dataDir }: FaultyServer, history: History): Promise<void> {
  const secret = randomBytes(32).toString("base64url");
  const id = await idOfSecret(secret);
  writePrivate(join(dataDir, "secrets", id), secret);
  // It is a conflict if an attempt whose answer was lost has switched already.
  await insist(history, [201, 409], () => root.post("/server/secrets", { id }));
  if ((await insist(history, [200], () => root.get("/server/trust"))).body.current === id)
    achieve(history, "rotations");
}
