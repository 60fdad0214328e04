import { test } from "vitest";
import { expectParity, SUITES, usesKubectl } from "../support/parity.ts";
import { newTenant } from "../support/server.ts";
import { tool } from "../support/tools.ts";

test.each(SUITES.filter(usesKubectl))("%s: kubectl sees what it sees on kube-apiserver", async (suite) =>
  expectParity(suite, await newTenant(), tool("kubectl")),
);
