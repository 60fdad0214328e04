import type { KubeObject } from "../../machinery/object.ts";
import { notFound } from "../../machinery/status.ts";
import type { Staged } from "../contracts/admission.ts";
import type { Call } from "../contracts/call.ts";
import { Storage } from "../storage/storage.ts";
import type { Current } from "../storage/writes.ts";
import { Committer, MAX_ATTEMPTS, tooContended } from "./commit.ts";
import type { RegistryParts } from "./parts.ts";
import type { Target } from "./target.ts";

export type Rewrite<T extends KubeObject> = (current: Current<T>, storage: Storage<T>) => Promise<Staged[]>;

export async function rewriteObject<T extends KubeObject>(
  parts: RegistryParts,
  call: Call,
  { resource, namespace, name }: Omit<Target<T>, "subresource">,
  plan: Rewrite<T>,
): Promise<void> {
  const storage = await Storage.open(call, resource);
  await Committer.run(parts, storage, async (committer) => {
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const current = await storage.read(namespace, name);
      if (!current) throw notFound(resource, name);
      const staged = await plan(current, storage);
      if (!staged.length || (await committer.commit(staged, { locksKeys: true })).outcome === "committed") return;
    }
    throw tooContended(resource, name);
  });
}
