import type { Controller } from "../../machinery/controller.ts";
import type { ControllerContext } from "../context.ts";
import { apiBinding, boundObjectUpkeep } from "./bindings.ts";
import { exportCopying } from "./copies.ts";
import { exportRollout, exportStatus } from "./exports.ts";
import { tenantBindings } from "./tenants.ts";

export const sharingControllers: readonly Controller<ControllerContext>[] = [
  tenantBindings,
  apiBinding,
  boundObjectUpkeep,
  exportCopying,
  exportRollout,
  exportStatus,
];
