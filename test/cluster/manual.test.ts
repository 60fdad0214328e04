import { expect, test } from "vitest";
import { runPage } from "../support/page.ts";
import { ROOT, run } from "../support/process.ts";

/** In a network of its own, the page's ports and those that SeaweedFS derives from them are all free. */
const OWN_NETWORK = `[ "\${HAS_OWN_NETWORK:-}" ] || HAS_OWN_NETWORK=yes exec unshare --user --map-root-user --net bash "$0"
ip link set lo up`;

test("the guide to several machines works in order", async () => {
  const { output } = await runPage("docs/cluster.md", {
    tools: ["kubectl"],
    before: OWN_NETWORK,
    env: { EDGEPLANE_UNSAFE_TIME_DIVISOR: "2" },
  });
  expect(output).toMatch(/^greeting +1 /m);
  expect(output).toContain("instance 127.0.0.1:7003 forgotten");
});

test("the guide to self-hosting works in order", async () => {
  const { output } = await runPage("docs/self-hosting.md", { tools: ["kubectl"], ports: [6443, 8080] });
  expect(output).toContain("server: https://api.example.com/clusters/shop");
});

test("systemd finds no fault in the unit", async () => {
  const verified = await run("systemd-analyze", ["verify", "examples/systemd/edgeplane.service"], { cwd: ROOT });
  expect(verified).toEqual({ code: 0, stdout: "", stderr: "" });
});
