import type { DiscoveredResource } from "../../client/index.ts";
import { authorization } from "../../client/index.ts";
import { useLoaded } from "./requests.ts";
import { useTenant } from "./tenant.ts";

/** Whether to offer an action. The server decides in the end, so it is offered if the question cannot be answered. */
export function useAllowed(verb: string, resource: DiscoveredResource, namespace: string, name = ""): boolean {
  const { client } = useTenant();
  const resourceAttributes = { verb, group: resource.group, resource: resource.plural, namespace, name };
  const { value, error } = useLoaded(
    (signal) =>
      client.resource(authorization.selfSubjectAccessReviews).create({ spec: { resourceAttributes } }, { signal }),
    [client, ...Object.values(resourceAttributes)],
  );
  return resource.verbs.includes(verb) && (value?.status?.allowed ?? error !== undefined);
}
