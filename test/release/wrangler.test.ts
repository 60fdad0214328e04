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

  test.each(["crud", "list", "watch", "discovery"])("%s: answers as kube-apiserver does", async (suite) =>
    expectParity(suite, await server.createTenant(suite)),
  );
});
