import type { Controller } from "../machinery/controller.ts";
import type { ControllerContext } from "./context.ts";
import { roleAggregation } from "./role-aggregation.ts";

export const builtinControllers: readonly Controller<ControllerContext>[] = [roleAggregation];
