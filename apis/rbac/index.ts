import type { Resource } from "../../machinery/resource.ts";
import { clusterRoleBindings, roleBindings } from "./bindings.ts";
import { clusterRoles, roles } from "./roles.ts";

export const resources: Resource[] = [clusterRoleBindings, clusterRoles, roleBindings, roles];
