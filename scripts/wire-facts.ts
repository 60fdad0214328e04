import mutatingPolicies from "./facts/mutating-policies.json" with { type: "json" };
import facts from "./facts/types.json" with { type: "json" };

/** facts/README.md says what each of these means. */
export type FieldFacts = {
  json?: string;
  number?: number;
  type: string;
  inline?: boolean;
  pointer?: boolean;
  omitempty?: boolean;
  omitzero?: boolean;
  wrapped?: boolean;
};
export type TypeFacts = { customJson?: boolean; fields: FieldFacts[] };

export const WIRE_FACTS: Record<string, TypeFacts> = { ...facts, ...mutatingPolicies };

/** `apps.v1.Deployment` for a struct, and the bare `Quantity` for a type with a JSON form of its own. */
export function shortName(name: string): string {
  return name
    .split(".")
    .slice(WIRE_FACTS[name]?.customJson ? -1 : -3)
    .join(".");
}
