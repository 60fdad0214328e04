import type { KubeObject } from "../../machinery/object.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../contracts/admission.ts";

/** Runs the mutating plugins in order, each on the result of the one before. */
export async function mutate(
  request: AdmissionRequest,
  plugins: readonly AdmissionPlugin[] = request.call.runtime.plugins,
): Promise<KubeObject | undefined> {
  let current = request;
  for (const plugin of plugins) {
    const result = plugin.mutate?.(current);
    const object = result instanceof Promise ? await result : result;
    if (object) current = { ...current, object };
  }
  return current.object;
}

export async function validate(request: AdmissionRequest): Promise<void> {
  for (const plugin of request.call.runtime.plugins) {
    const pending = plugin.validate?.(request);
    if (pending) await pending;
  }
}
