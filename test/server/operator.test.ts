import { afterAll, beforeAll, expect } from "vitest";
import { eventually } from "../suites/client.ts";
import { describeOperator } from "../suites/operator.ts";
import { type PrivateServer, privateServer } from "../support/server.ts";

const options = { historySeconds: 1 };
let server: PrivateServer;

beforeAll(async () => {
  server = await privateServer({ options });
});
afterAll(() => server.stop());

describeOperator(() => ({
  kubeconfig: server.kubeconfig,
  async restart() {
    await server.stop();
    server = await privateServer({ options, dataDir: server.dataDir, port: Number(new URL(server.url).port) });
  },
  compact: (revision) =>
    eventually(async () => {
      const before = `resourceVersion=${Number(revision) - 1}&resourceVersionMatch=Exact`;
      expect((await server.api.send("GET", `/api/v1/configmaps?${before}`)).status).toBe(410);
    }),
}));
