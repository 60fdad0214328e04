import type { Resource } from "../../machinery/resource.ts";
import { priorityLevels } from "./priority-levels.ts";
import { flowSchemas } from "./schemas.ts";

export const resources: Resource[] = [flowSchemas, priorityLevels];
