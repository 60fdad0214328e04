import { type Client, NetworkError } from "../../client/index.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { messageOf } from "../../machinery/text.ts";
import { printAbove } from "../status-line.ts";
import { printable } from "../table.ts";
import { Interrupted } from "./transfer.ts";

/** Enough to hide the round trips of many small tenants, and few enough to leave a live server alone. */
const AT_ONCE = 4;

/** What a backup knows its server by. */
export async function identityOf(root: Client): Promise<string> {
  return (await root.request<KubeObject>("/api/v1/namespaces/kube-system")).metadata.uid ?? "";
}

/** With these, every other tenant would fail as well. */
function endsAll(error: unknown): boolean {
  const { code, syscall } = error as { code?: unknown; syscall?: string };
  return error instanceof NetworkError || error instanceof Interrupted || code === 401 || syscall === "write";
}

/**
 * Works on every tenant, and prints a line for each: what `work` says, or why it failed. One tenant's failure does not
 * keep the others from their turn. Returns those that failed.
 */
export async function forEachTenant<T extends { name: string }>(
  tenants: readonly T[],
  work: (tenant: T) => Promise<string>,
): Promise<T[]> {
  const waiting = [...tenants];
  const failed: T[] = [];
  let done = 0;
  async function takeTurns(): Promise<void> {
    for (let tenant = waiting.shift(); tenant; tenant = waiting.shift()) {
      let outcome: string;
      try {
        outcome = await work(tenant);
      } catch (error) {
        if (endsAll(error)) {
          waiting.length = 0;
          throw new Error(`${messageOf(error)}\nRun the command again to go on from here.`, { cause: error });
        }
        failed.push(tenant);
        outcome = `failed: ${printable(messageOf(error))}`;
      }
      printAbove(`[${++done}/${tenants.length}] ${tenant.name}: ${outcome}`);
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, takeTurns));
  return failed;
}
