import { pods } from "../../../../apis/core/pods.ts";
import type { Pod } from "../../../../apis/generated/core.v1.ts";
import { notFound } from "../../../../machinery/status.ts";
import type { Call } from "../../../contracts/call.ts";
import { Committer, MAX_ATTEMPTS, tooContended } from "../../../registry/commit.ts";
import { type Current, type Staged, Storage } from "../../../storage/storage.ts";

/**
 * Commits the writes that `plan` makes of a pod as it is, and plans again when another writer wins. The request has
 * been admitted as what it is, so this does not pass admission again as an update.
 */
export async function rewritePod(
  call: Call,
  namespace: string,
  name: string,
  plan: (current: Current<Pod>, storage: Storage<Pod>) => Promise<Staged[]>,
): Promise<void> {
  const storage = await Storage.open(call, pods);
  await Committer.run(storage, async (committer) => {
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const current = await storage.read(namespace, name);
      if (!current) throw notFound(pods, name);
      const staged = await plan(current, storage);
      if (!staged.length || (await committer.commit(staged, { takesTurns: true })).outcome === "committed") return;
    }
    throw tooContended(pods, name);
  });
}
