import type { Controller } from "../machinery/controller.ts";
import type { ControllerContext } from "./context.ts";

export const builtinControllers: readonly Controller<ControllerContext>[] = [];
