import { describeClient } from "../suites/client.ts";
import { kubeconfigOf, newTenant } from "../support/server.ts";

describeClient(async () => kubeconfigOf(await newTenant()));
