import type { MiddlewareHandler } from "hono";
import type { ApiEnv } from "../endpoints/request/call.ts";

export type Filter = MiddlewareHandler<ApiEnv>;
