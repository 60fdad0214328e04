import type { KubeObject } from "../../machinery/object.ts";
import type { Admission, AdmissionPlugin, AdmissionRequest } from "../contracts/admission.ts";
import type { Catalog } from "../contracts/catalog.ts";

/** Runs the mutating plugins in order, each on the result of the one before. */
export async function mutateWith(
  plugins: readonly AdmissionPlugin[],
  request: AdmissionRequest,
): Promise<KubeObject | undefined> {
  let current = request;
  for (const plugin of plugins) {
    const result = plugin.mutate?.(current);
    const object = result instanceof Promise ? await result : result;
    if (object) current = { ...current, object };
  }
  return current.object;
}

export function createAdmission(
  catalog: Catalog,
  plugins: readonly AdmissionPlugin[],
  reserve: Admission["reserve"],
): Admission {
  return {
    mutate: (attributes) => mutateWith(plugins, { ...attributes, catalog }),
    async validate(attributes) {
      const request = { ...attributes, catalog };
      for (const plugin of plugins) {
        const pending = plugin.validate?.(request);
        if (pending) await pending;
      }
    },
    reserve,
  };
}

/** For the server's own bookkeeping, on which admission has no say. */
export const ADMIT_ALL: Admission = {
  mutate: async ({ object }) => object,
  validate: async () => {},
  reserve: async () => [],
};
