import { builtinType } from "../../../apis/types.ts";
import type { JsonObject } from "../../../machinery/json.ts";
import { withMetadata } from "../../../machinery/object.ts";
import type { ActionSubresource } from "../../../machinery/resource.ts";
import type { Admission } from "../../contracts/admission.ts";
import { admissionRequest, type Target } from "../../registry/target.ts";
import type { ApiCall } from "../request/call.ts";
import { isSet } from "../request/info.ts";

/** The fields of every kind of options. Each kind keeps its own. */
function optionsIn({ info: { url, rest } }: ApiCall): JsonObject {
  const query = url.searchParams;

  const ports = query.getAll("ports").flatMap((list) => list.split(","));
  return {
    ...Object.fromEntries(["stdin", "stdout", "stderr", "tty"].map((name) => [name, isSet(query.get(name))])),
    container: query.get("container"),
    command: query.has("command") ? query.getAll("command") : null,
    ports: ports.filter(Boolean).map(Number),
    path: rest.length ? `/${rest.join("/")}` : "",
  };
}

/** Admits a request to `exec`, `attach`, `portforward` or `proxy`, as a CONNECT whose object is its options. */
export async function admitConnect(
  admission: Admission,
  call: ApiCall,
  target: Target,
  action: ActionSubresource,
): Promise<void> {
  const { apiVersion, kind } = action;
  const shape = { apiVersion, kind, type: builtinType(apiVersion, kind) };
  const object = withMetadata(shape.type.conform({ kind, apiVersion, ...optionsIn(call) }), {});
  const request = admissionRequest(call, "CONNECT", target, { isDryRun: false, shown: {} }, { object, shape });
  await admission.validate({ ...request, object: await admission.mutate(request) });
}
