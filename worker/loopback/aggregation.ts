import { definitionsIn } from "../../apis/apiextensions/index.ts";
import type { Verdict } from "../../apis/apiregistration/availability.ts";
import { namespaces } from "../../apis/core/namespaces.ts";
import type { APIServiceSpec } from "../../apis/generated/apiregistration.v1.ts";
import type { Aggregation } from "../../controllers/aggregation/context.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { splitKey } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { type Backend, backendOf, backendsIn } from "../config/api-services.ts";
import type { Call } from "../contracts/call.ts";
import type { Aggregator } from "../endpoints/aggregation/aggregator.ts";
import { REMOTE } from "../endpoints/aggregation/identity.ts";
import { probe } from "../endpoints/aggregation/probe.ts";
import { RESOURCE_LIST } from "../endpoints/aggregation/resource-list.ts";
import { frontProxyName, OutboundError } from "../platform/outbound.ts";
import { queueJobs } from "../storage/queue.ts";

type Deletable = Pick<Resource, "apiVersion" | "kind" | "plural" | "isNamespaced"> & { deletesAtOnce: boolean };

async function deletableAt(aggregator: Aggregator, call: Call, backend: Backend): Promise<Deletable[]> {
  const { apiVersion } = backend;
  return (await aggregator.read(call, backend, RESOURCE_LIST)).flatMap(({ resource, responseKind, scope, verbs }) => {
    if (scope !== "Namespaced" || !verbs?.includes("list") || !verbs.includes("delete")) return [];
    const deletesAtOnce = verbs.includes("deletecollection");
    return { apiVersion, kind: responseKind?.kind ?? "", plural: resource, isNamespaced: true, deletesAtOnce };
  });
}

/** Answers the controllers that look after APIServices, from the configuration and from the backends. */
export class TenantAggregation implements Aggregation {
  readonly #aggregator: Aggregator;
  readonly #frontProxyCa: string | undefined;
  readonly #call: Call;

  constructor(aggregator: Aggregator, frontProxyCa: string | undefined, call: Call) {
    this.#aggregator = aggregator;
    this.#frontProxyCa = frontProxyCa;
    this.#call = call;
  }

  get #backends(): Backend[] {
    return [...backendsIn(this.#call.cluster.configuration).values()];
  }

  probe(spec: APIServiceSpec): Promise<Verdict> {
    return probe(this.#aggregator, this.#call, backendOf(spec));
  }

  servedBy(key: string): string[] {
    return this.#backends
      .filter(({ service }) => `${service.namespace}/${service.name}` === key)
      .map(({ name }) => name);
  }

  isCustom(group: string, version: string): boolean {
    return definitionsIn(this.#call.cluster.configuration).some(
      (view) => view.group === group && view.served.some(({ name }) => name === version),
    );
  }

  frontProxyTrust(): Record<string, string> | undefined {
    const { cluster } = this.#call;
    const frontProxyCa = this.#frontProxyCa;
    if (!frontProxyCa || this.#backends.length === 0) return undefined;
    return {
      "requestheader-client-ca-file": frontProxyCa,
      "requestheader-allowed-names": JSON.stringify([frontProxyName(cluster.tenant.metadata.name ?? "")]),
      "requestheader-username-headers": JSON.stringify([REMOTE.username]),
      "requestheader-uid-headers": JSON.stringify([REMOTE.uid]),
      "requestheader-group-headers": JSON.stringify([REMOTE.group]),
      "requestheader-extra-headers-prefix": JSON.stringify([REMOTE.extraPrefix]),
    };
  }

  /** Asks every backend afresh: a namespace must not go while one that is silent may hold something of it. */
  async contents(): Promise<{ resources: Deletable[]; failures: string[] }> {
    const failures: string[] = [];
    const lists = this.#backends.map((backend) =>
      deletableAt(this.#aggregator, this.#call, backend).catch((error) => {
        if (!(error instanceof OutboundError)) throw error;
        failures.push(`${backend.apiVersion}: ${error.message}`);
        return [];
      }),
    );
    return { resources: (await Promise.all(lists)).flat(), failures };
  }

  queueForTerminating(job: string): Promise<void> {
    const names = [...this.#call.cluster.configuration.table<KubeObject>(namespaces)]
      .filter(([, { metadata }]) => metadata.deletionTimestamp)
      .map(([key]) => splitKey(key).name);
    return queueJobs(this.#call.cluster.store(MAIN), job, names);
  }
}
