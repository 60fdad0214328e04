import type { Resource } from "../../machinery/resource.ts";
import { ingressClasses } from "./ingress-classes.ts";
import { ingresses } from "./ingresses.ts";
import { ipAddresses } from "./ip-addresses.ts";
import { networkPolicies } from "./network-policies.ts";
import { serviceCidrs } from "./service-cidrs.ts";

export const resources: Resource[] = [ingressClasses, ingresses, ipAddresses, networkPolicies, serviceCidrs];
