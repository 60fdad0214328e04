import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { core } from "../../client/index.ts";
import { connect } from "../../client/node/index.ts";
import { describeClient, lifetime } from "../suites/client.ts";
import { kubeconfigOf, newTenant } from "../support/server.ts";

describeClient(async () => kubeconfigOf(await newTenant()));

test("a WebSocket that can set no header, as a browser's, still watches Tables", async () => {
  const tenant = await newTenant();
  class Headerless extends WebSocket {
    constructor(url: string, protocols: string[]) {
      super(url, protocols, { ca: tenant.ca, origin: new URL(tenant.url).origin });
    }
  }
  vi.stubGlobal("WebSocket", Headerless);
  onTestFinished(() => void vi.unstubAllGlobals());
  const maps = connect({ kubeconfig: kubeconfigOf(tenant), openSocket: undefined }).resource(core.configMaps);
  const rows = maps.watchTable({ over: "websocket", fieldSelector: "metadata.name=a", signal: lifetime().signal });
  await rows.next();
  await maps.create({ metadata: { name: "a" }, data: { k: "1" } });
  expect((await rows.next()).value).toMatchObject({ type: "ADDED", object: { cells: ["a", 1, expect.any(String)] } });
});
