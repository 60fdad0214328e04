import type { Records } from "../../controllers/context.ts";
import { printJson } from "../../machinery/json.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { recordWrite } from "../../machinery/store/records.ts";
import type { Cluster } from "../contracts/cluster.ts";

export function recordsIn(cluster: Cluster): Records {
  const main = cluster.store(MAIN);
  return {
    async create(key, value, jobs) {
      const { outcome } = await main.write([recordWrite(key, 0, value, false)], jobs);
      if (outcome !== "committed" && outcome !== "conflict")
        throw new Error(`cannot record ${key}: the store is ${outcome}`);
      return outcome === "committed";
    },
    async delete(key, value) {
      const [entry] = (await main.read([key])).entries;
      if (entry?.body !== printJson(value)) return entry === undefined;
      const { outcome } = await main.write([{ key, expected: entry.revision, configures: { revokes: false } }]);
      return outcome === "committed";
    },
  };
}
