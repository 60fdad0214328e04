import type { ControllerContext } from "../../controllers/context.ts";
import type { Call } from "../contracts/call.ts";

/** What every controller gets, a deployment's own included. */
export type JobContext = ControllerContext & { readonly call: Call };
