import { expect, onTestFinished, test } from "vitest";
import { CountingServer } from "../support/counting-server.ts";
import { scratchDir } from "../support/server.ts";
import { ALL_WIDGETS, accepted, bindingTo, exportWidgets, KCP, through, WIDGETS, widget } from "../support/sharing.ts";

const NOTHING = { calls: [], wakeUps: 0, rowsWritten: 0, rowsRead: 0 };

test("a consumer costs nothing while it is idle, though its provider lists and watches and another consumer writes", async () => {
  const server = await CountingServer.start(scratchDir());
  onTestFinished(() => server.stop());
  const claim = { resource: "configmaps", verbs: ["*"] };
  const [provider, idle, busy] = [await server.newTenant(), await server.newTenant(), await server.newTenant()];
  await exportWidgets(provider.api, [claim]);
  for (const { api } of [idle, busy]) {
    await api.create(`${KCP}/apibindings`, bindingTo(provider.api, [accepted(claim)]));
    await api.create(WIDGETS, widget("a"));
  }
  await server.passHours();

  const bill = await server.billOf(idle, async () => {
    expect((await through(provider.api).get(ALL_WIDGETS)).body.items).toHaveLength(2);
    const watch = await through(provider.api).watch(`${ALL_WIDGETS}?watch=1`);
    await busy.api.create(WIDGETS, widget("b"));
    await watch.take(3);
    await server.passHours();
    watch.close();
  });
  expect(bill).toEqual(NOTHING);
  expect(await server.billOf(provider, () => server.passHours())).toEqual(NOTHING);

  // Neither does what a consumer keeps to itself reach the provider.
  const secret = () => busy.api.create("/api/v1/namespaces/default/secrets", { metadata: { name: "a" } });
  expect(await server.billOf(provider, secret)).toEqual(NOTHING);
  const shared = await server.billOf(provider, () => busy.api.create(WIDGETS, widget("c")));
  expect(shared.calls.filter((call) => call !== "follow")).toEqual(["read", "copy"]);
});
