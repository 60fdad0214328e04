import { holdsCertificate } from "../certificates/x509.ts";
import type { CustomResourceDefinition } from "../generated/apiextensions.v1.ts";

export function caBundleOf({ spec }: CustomResourceDefinition): string | undefined {
  return spec.conversion?.webhook?.clientConfig?.caBundle;
}

/** Manifests often hold a placeholder here, for an injector to replace. */
export function hasInvalidBundle(crd: CustomResourceDefinition): boolean {
  const bundle = caBundleOf(crd);
  return bundle !== undefined && !holdsCertificate(bundle);
}
