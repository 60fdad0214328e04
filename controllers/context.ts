import type { Client } from "../client/index.ts";

/** What a built-in controller works with. */
export interface ControllerContext {
  /** The tenant's API, in process and with every right. */
  readonly client: Client;
}
