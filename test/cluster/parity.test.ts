import { test } from "vitest";
import { expectParity, SUITES } from "../support/parity.ts";
import { newTenant } from "../support/server.ts";

test.concurrent.each(SUITES)("%s: three instances answer as kube-apiserver does", async (suite) =>
  expectParity(suite, await newTenant()),
);
