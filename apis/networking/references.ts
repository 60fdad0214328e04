import { dnsSubdomain, pathSegment } from "../../machinery/names.ts";
import type { TypedLocalObjectReference } from "../generated/core.v1.ts";
import { filled, type Rule, shape, text } from "../shared/combinators.ts";

export const typedReference: Rule<Partial<TypedLocalObjectReference>> = shape({
  apiGroup: text(dnsSubdomain),
  kind: filled(text(pathSegment)),
  name: filled(text(pathSegment)),
});
