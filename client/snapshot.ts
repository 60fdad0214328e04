import type { Header } from "../machinery/snapshot/format.ts";
import type { PageHead } from "../machinery/snapshot/protocol.ts";
import type { Client } from "./client.ts";
/** `items` gives each object's line, with its line break. It throws at the end if they were not all there. */
export type Snapshot = { readonly header: Header; readonly items: AsyncIterable<string> };

/** The server reads each page while the one before is being used. `root` is a client of the tenant `root`. */
export async function download(root: Client, tenant: string, query: { skipLost?: boolean } = {}): Promise<Snapshot> {
  async function page(cursor: unknown): Promise<PageHead & { lines: string[] }> {
    const path =
      tenant === "root"
        ? "/server/snapshot"
        : `/apis/tenancy.edgeplane.dev/v1/tenants/${encodeURIComponent(tenant)}/snapshot`;
    const response = await root.send(path, { method: "POST", query, body: cursor });
    const [head = "", ...lines] = (await response.text()).split("\n").slice(0, -1);
    return { ...JSON.parse(head), lines };
  }
  async function* items(first: unknown): AsyncGenerator<string> {
    for (let coming = first ? page(first) : undefined; coming; ) {
      const { next, lines } = await coming;
      coming = next ? page(next) : undefined;
      // Its failure is heard when it is awaited, or not at all if the reader has stopped.
      coming?.catch(() => {});
      for (const line of lines) yield `${line}\n`;
    }
  }
  const { header, next } = await page(undefined);
  if (!header) throw new Error("the server's answer is not the start of a snapshot");
  return { header, items: items(next) };
}
