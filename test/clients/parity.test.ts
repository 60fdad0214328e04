import { test } from "vitest";
import { expectParity, SUITES, usesKubectl } from "../support/parity.ts";
import { tool } from "../support/tools.ts";

test.each(SUITES.filter(usesKubectl))("%s: kubectl sees what it sees on kube-apiserver", (suite) =>
  expectParity(suite, tool("kubectl")),
);
