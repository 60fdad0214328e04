import type { Client } from "../../client/index.ts";
import type { ResourceSummary } from "../../machinery/resource-summary.ts";
import type { ControllerContext } from "../context.ts";
import type { ControllerId, Hook } from "./context.ts";

/** One attempt of one controller at one parent. */
export type Run = {
  readonly context: ControllerContext;
  readonly id: ControllerId;
  readonly hook: Hook;
  /** Writes under the controller's name. */
  readonly client: Client;
  readonly parents: ResourceSummary;
  readonly owned: readonly ResourceSummary[];
};
