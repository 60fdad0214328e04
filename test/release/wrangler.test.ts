import { afterAll, beforeAll, describe, test } from "vitest";
import { type DevServer, startWranglerDev } from "../../scripts/wrangler-dev.ts";
import { expectParity } from "../support/parity.ts";
import { scratchDir } from "../support/server.ts";

describe("under wrangler dev", () => {
  let server: DevServer;
  beforeAll(async () => {
    server = await startWranglerDev(scratchDir(), ["--port", "0", "--inspector-port", "0", "--log-level", "warn"]);
  });
  afterAll(() => server?.stop());

  // One case of `list` expects other cases to write between its requests, as they did when it was recorded. Behind
  // wrangler's proxy they sometimes do not.
  for (const suite of ["crud", "list", "watch", "discovery"])
    test(`${suite}: answers as kube-apiserver does`, { retry: suite === "list" ? 2 : 0 }, async () =>
      expectParity(suite, await server.createTenant(`${suite}-${Date.now()}`)),
    );
});
