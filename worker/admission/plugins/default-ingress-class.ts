import type { Ingress } from "../../../apis/generated/networking.v1.ts";
import { ingressClasses } from "../../../apis/networking/ingress-classes.ts";
import { ingresses } from "../../../apis/networking/ingresses.ts";
import { type ClassView, defaultClassName } from "../../../apis/shared/default-class.ts";
import type { AdmissionPlugin } from "../../contracts/admission.ts";

/** A new Ingress that names no class, by field or by annotation, gets the default one. */
export const defaultIngressClass: AdmissionPlugin = {
  name: "DefaultIngressClass",
  mutate({ call, operation, resource, object }) {
    if (resource !== ingresses || operation !== "CREATE") return undefined;
    const ingress = object as Ingress;
    const named = ingress.spec.ingressClassName ?? ingress.metadata.annotations?.["kubernetes.io/ingress.class"];
    if (named !== undefined) return undefined;
    const ingressClassName = defaultClassName(call.cluster.configuration.table<ClassView>(ingressClasses).values());
    return ingressClassName ? { ...ingress, spec: { ...ingress.spec, ingressClassName } } : undefined;
  },
};
