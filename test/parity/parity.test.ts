import { test } from "vitest";
import { expectParity, SUITES } from "../support/parity.ts";

test.concurrent.each(SUITES)("%s: answers as kube-apiserver does", (suite) => expectParity(suite));
