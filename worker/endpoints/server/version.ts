import manifest from "../../../package.json" with { type: "json" };

/** Clients compare these with their own, and some refuse an answer that lacks a field. */
export const VERSION = {
  major: "1",
  minor: "34",
  emulationMajor: "1",
  emulationMinor: "34",
  minCompatibilityMajor: "1",
  minCompatibilityMinor: "33",
  gitVersion: `v1.34.3+edgeplane.${manifest.version}`,
  gitCommit: "",
  gitTreeState: "",
  buildDate: "1970-01-01T00:00:00Z",
  goVersion: "",
  compiler: "v8",
  platform: "workerd",
};
