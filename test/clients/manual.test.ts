import { globSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WRANGLER_ENV } from "../../scripts/wrangler-dev.ts";
import { type PageOptions, runPage, shellBlocksOf } from "../support/page.ts";
import { ROOT } from "../support/process.ts";
import { scratchDir } from "../support/server.ts";

const UNTIL_READY = "until [ -f .edgeplane/kubeconfig ]; do kill -0 $!; sleep 0.1; done";
const SERVER = `edgeplane serve --secure-port 0 & ${UNTIL_READY}`;
const SIGNED_IN = `${SERVER}; export KUBECONFIG=$PWD/.edgeplane/kubeconfig`;
/** The reader leaves `npm start` running in a terminal of its own. */
const TWO_TERMINALS = `shopt -s expand_aliases; npm() { command npm "$@" -- --secure-port 0 & ${UNTIL_READY}; }`;
/** A server on this machine stands in for the one on Cloudflare. */
const DEPLOYED = `${SERVER}; cp .edgeplane/secret ~/edgeplane.secret
URL=$(grep -om1 'https://[^/]*' .edgeplane/kubeconfig)
export NODE_EXTRA_CA_CERTS=$PWD/.edgeplane/pki/ca.crt SSL_CERT_FILE=$PWD/.edgeplane/pki/ca.crt`;

/** Each page with what it takes as given, and what its commands must print. */
const PAGES: Record<string, PageOptions & { prints: RegExp[] }> = {
  "README.md": {
    before: TWO_TERMINALS,
    prints: [/#once=/, /No resources found in default namespace/, /successfully rolled out/, /root and 3 tenants/],
  },
  "docs/client.md": { before: SIGNED_IN, prints: [/export const websites.*created.*export const websites/s] },
  "docs/console.md": { before: SIGNED_IN, prints: [/^- +theme: light\n\+ +theme: dark$/m, /"kind":"History"/] },
  "docs/custom-resources.md": { before: SIGNED_IN, prints: [/^first +3$/m] },
  "docs/deploying.md": { before: DEPLOYED, prints: [/504 answer/, /kube-system +Active/] },
  "docs/extending.md": { ports: [6443], prints: [/^starter +everyone/m] },
  "docs/observability.md": {
    before: SIGNED_IN,
    prints: [/delete +secrets +default +login +200/, /^default,/m, /^apiserver_request_total/m],
  },
  "docs/oidc.md": { before: SIGNED_IN, prints: [/^yes$/m, /Switched to context "acme"/] },
  "docs/options.md": { ports: [6443], prints: [/^\{.*\/readyz/m] },
  "docs/snapshots.md": { before: SIGNED_IN, prints: [/"settings" deleted.*^settings +0/ms] },
  "docs/tenants.md": { before: SIGNED_IN, prints: [/^shop +Suspended/m, /^NAME.*\nsandbox +Active.*\n---/m] },
  "docs/webhooks.md": { before: SIGNED_IN, prints: [/name a team in the label team\nIt was refused/, /team=platform/] },
};

/** Their commands are benchmarks and test suites, which are run by themselves. */
const MEASUREMENTS = ["docs/benchmarks.md", "docs/limits.md", "docs/promises.md"];

/** A folder that looks like a built checkout, and takes what the commands write. */
function checkout() {
  const cwd = scratchDir();
  for (const name of ["bin", "dist", "examples", "node_modules", "package.json"])
    symlinkSync(join(ROOT, name), join(cwd, name));
  return cwd;
}

test.each(Object.entries(PAGES))("the commands of %s run in order", async (page, { prints, ...options }) => {
  const env = Object.fromEntries(Object.entries(WRANGLER_ENV).filter(([name, value]) => value !== process.env[name]));
  const { output } = await runPage(page, { cwd: checkout(), env, tools: ["kubectl"], ...options });
  for (const pattern of prints) expect(output).toMatch(pattern);
});

test("no page has commands that no test runs", () => {
  const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
  const tests = globSync("test/**/*.test.ts", { cwd: ROOT }).map(read).join("\n");
  const unrun = globSync("docs/*.md", { cwd: ROOT }).filter(
    (page) => shellBlocksOf(read(page)).length > 0 && !(page in PAGES) && !tests.includes(`runPage("${page}"`),
  );
  expect(unrun.filter((page) => !MEASUREMENTS.includes(page))).toEqual([]);
});
