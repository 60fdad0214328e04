import type { Controller } from "../../machinery/controller.ts";
import type { ControllerContext } from "../context.ts";
import { webhookStatus } from "./status.ts";
import { webhookSweep } from "./sweep.ts";
import { webhookSync } from "./sync.ts";

/** What runs a tenant's WebhookControllers. */
export const hookControllers: readonly Controller<ControllerContext>[] = [webhookSync, webhookSweep, webhookStatus];
