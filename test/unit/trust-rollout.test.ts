import { expect, test } from "vitest";
import { trustRollout } from "../../controllers/trust.ts";

/** Tenants with two pages of Secrets each. Those in `broken` fail. */
function rolloutOver(count: number, broken: Set<string>) {
  const names = Array.from({ length: count }, (_, i) => `t${String(i).padStart(4, "0")}`);
  const steps: string[] = [];
  const progress = { after: "", pending: [], failed: [], tenants: 0, tenantsDone: 0, reencrypted: 0, unreadable: 0 };
  let rollout = { version: 1, phase: "Announcing", reencrypts: true, needed: ["old"], ...progress };
  const trust = {
    read: async () => ({ rollout, revision: 1 }),
    async save(_revision, next) {
      rollout = next;
    },
    async tenantsAfter(after: string, limit: number) {
      const rest = names.filter((name) => name > after);
      return { names: rest.slice(0, limit), isLast: rest.length <= limit, total: count };
    },
    async announce(name: string) {
      if (broken.has(name)) throw new Error("its store is lost");
      steps.push(`announce ${name}`);
    },
    async reencrypt(name: string, after?: string) {
      steps.push(`reencrypt ${name}`);
      return { after: after ? undefined : "second", reencrypted: 1, unreadable: 0 };
    },
  };
  /** Until it is complete, or waits. */
  async function run() {
    while ((await trustRollout.reconcile("", { trust, now: () => 0 })) === 0);
    return rollout;
  }
  return { names, steps, run };
}

test("every tenant hears of a change before any is re-encrypted", async () => {
  const { steps, run } = rolloutOver(100, new Set());
  expect(await run()).toMatchObject({ phase: "Complete", tenants: 101, reencrypted: 202, needed: [] });
  expect(new Set(steps.slice(0, steps.indexOf("reencrypt root"))).size).toBe(101);
});

test.each([3, 700])("%i failing tenants keep the old secret needed, until they are well again", async (failing) => {
  const broken = new Set<string>();
  const { names, run } = rolloutOver(800, broken);
  for (const name of names.slice(0, failing)) broken.add(name);
  const held = await run();
  expect(held.needed).toEqual(["old"]);
  expect(held.failed[0]).toMatchObject({ error: "its store is lost" });
  if (failing === 3) expect(held).toMatchObject({ tenants: 801, tenantsDone: 798 });
  broken.clear();
  expect(await run()).toMatchObject({ phase: "Complete", tenants: 801, reencrypted: 1602, failed: [] });
});
