import type { ComponentStatus } from "../../../apis/generated/core.v1.ts";
import { printJson } from "../../../machinery/json.ts";
import { selects } from "../../../machinery/selectors/selector.ts";
import { notFound } from "../../../machinery/status.ts";
import type { Handler } from "../handlers/verbs.ts";
import type { Exchange } from "../request/call.ts";
import { selectedRange } from "../request/list-options.ts";
import { formatFor, respond } from "../response/respond.ts";
import { type ItemReader, respondList } from "../response/respond-list.ts";

/** The one component that there is: no scheduler or controller manager is part of this server. */
const NAME = "store";

const AS_THEY_ARE: ItemReader<ComponentStatus> = {
  decode: async (items) => [...items],
  print: async (items) => items.map(({ metadata, conditions }) => printJson({ metadata, conditions })),
};

async function probeStore({ cluster }: Exchange): Promise<ComponentStatus> {
  // `refresh` alone would vouch for the new configuration, though the request was judged under the old.
  await cluster.confirm();
  const health = await cluster.refresh().then(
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

export const componentStatus: Handler = async (exchange, target) => {
  const { resource, name } = target;
  if (name && name !== NAME) throw notFound(resource, name);
  const component = await probeStore(exchange);
  if (name) return respond(exchange, resource, component);
  const { labels = [], fields = [] } = selectedRange(target, exchange.info.url.searchParams);
  const items =
    selects(labels, {}) && selects(fields, { "metadata.name": NAME, "metadata.namespace": "" }) ? [component] : [];
  return respondList(
    exchange,
    resource,
    AS_THEY_ARE,
    { batches: () => [items], metadata: () => ({}) },
    formatFor(exchange, resource),
  );
};
