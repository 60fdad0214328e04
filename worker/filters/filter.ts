import type { MiddlewareHandler } from "hono";
import type { ApiEnv } from "../exchange.ts";

export type Filter = MiddlewareHandler<ApiEnv>;
