import { expect, test } from "vitest";
import { runPage } from "../support/page.ts";

test("the guide to simulated nodes can be followed in order", async () => {
  const tools = ["kubectl", "helm", "kube-controller-manager", "kube-scheduler"];
  const { output } = await runPage("docs/simulation.md", { tools, ports: [6443] });
  expect(output).toContain("node/simulated-0 drained");
  expect(output.match(/successfully rolled out/g)).toHaveLength(2);
});

test("the guide to testing can be followed in order", async () => {
  const { output } = await runPage("docs/testing.md", { tools: ["kubectl", "helm"] });
  expect(output).toMatch(/Phase:\s+Succeeded.*kube-system +Active/s);
});
