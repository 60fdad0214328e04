import type { ComponentStatus } from "../../../apis/generated/core.v1.ts";
import { printJson } from "../../../machinery/json.ts";
import { selects } from "../../../machinery/selectors/selector.ts";
import { notFound } from "../../../machinery/status.ts";
import type { ApiCall, Handler } from "../request/call.ts";
import { selectedRange } from "../request/list-options.ts";
import { formatFor, respond } from "../response/respond.ts";
import { type ItemReader, respondList } from "../response/respond-list.ts";

/** The one component that there is: no scheduler or controller manager is part of this server. */
const NAME = "store";

const AS_THEY_ARE: ItemReader<ComponentStatus> = {
  decode: async (items) => [...items],
  print: async (items) => items.map(({ metadata, conditions }) => printJson({ metadata, conditions })),
};

async function probeStore({ cluster }: ApiCall): Promise<ComponentStatus> {
  const health = await cluster.latest().then(
    () => ({ status: "True", message: "ok" }),
    () => ({ status: "False", error: "the tenant's main store did not answer" }),
  );
  return {
    apiVersion: "v1",
    kind: "ComponentStatus",
    metadata: { name: NAME },
    conditions: [{ type: "Healthy", ...health }],
  };
}

export const componentStatus: Handler = async (call, target) => {
  const { resource, name } = target;
  if (name && name !== NAME) throw notFound(resource, name);
  const component = await probeStore(call);
  if (name) return respond(call, resource, component);
  const { labels = [], fields = [] } = selectedRange(target, call.info.url.searchParams);
  const items =
    selects(labels, {}) && selects(fields, { "metadata.name": NAME, "metadata.namespace": "" }) ? [component] : [];
  return respondList(
    call,
    resource,
    AS_THEY_ARE,
    { batches: () => [items], metadata: () => ({}) },
    formatFor(call, resource),
  );
};
