import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config";

/** A project's server starts only if one of its tests is run. */
function onServer(
  name: string,
  include: string[],
  testTimeout: number,
  globalSetup = "test/support/global-setup.ts",
): TestProjectInlineConfiguration {
  return { test: { name, include, testTimeout, hookTimeout: 60_000, globalSetup } };
}

export default defineConfig({
  test: {
    // Most tests wait on a server, so more of them can run than there are cores.
    maxWorkers: 3,
    maxConcurrency: 2,
    projects: [
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: 30_000 } },
      onServer("server", ["test/server/**/*.test.ts"], 60_000),
      onServer("parity", ["test/parity/*.test.ts"], 300_000),
      onServer("clients", ["test/clients/**/*.test.ts"], 300_000),
      onServer("cluster", ["test/cluster/*.test.ts"], 300_000, "test/cluster/support/global-setup.ts"),
      onServer("release", ["test/release/*.test.ts"], 600_000),
    ],
  },
});
