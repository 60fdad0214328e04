// Files as people save them, through the command.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../../client/node/index.ts";
import { edgeplane } from "../support/process.ts";
import { newTenant, scratchDir } from "../support/server.ts";

function saved(content: string | Buffer): string {
  const file = join(scratchDir(), "file");
  writeFileSync(file, content);
  return file;
}

const utf16 = (text: string) => saved(Buffer.from(`\uFEFF${text}`, "utf16le"));

function namespacesThrough(cluster: string, user: string, more = "") {
  const kubeconfig = saved(`${more}
current-context: c
contexts: [{ name: c, context: { cluster: c, user: u } }]
clusters: [{ name: c, cluster: { ${cluster} } }]
users: [{ name: u, user: { ${user} } }]`);
  return connect({ kubeconfig }).request("/api/v1/namespaces");
}

test("a kubeconfig may use merge keys, and name a token and a CA in UTF-16", async () => {
  const { url, ca, token } = await newTenant();
  const cluster = `server: "${url}", certificate-authority: ${utf16(ca)}`;
  const list = await namespacesThrough(
    cluster,
    "<<: *shared",
    `shared: &shared { tokenFile: ${utf16(`${token}\r\n`)} }`,
  );
  expect(list.kind).toBe("NamespaceList");
  await expect(namespacesThrough(cluster, `tokenFile: ${saved("\n")}`)).rejects.toThrow("is empty");
});

test("types reads merge keys and UTF-16, and refuses a misspelt scope", async () => {
  const crd = readFileSync("examples/operator/crd.yaml", "utf8");
  const typesOf = (file: string) => edgeplane(["types", "-f", file]);
  const { stdout } = await typesOf(saved(crd));
  expect(stdout).toContain("isNamespaced: true");
  expect((await typesOf(utf16(crd.replace("scope: Namespaced", "<<: { scope: Namespaced }")))).stdout).toBe(stdout);
  expect((await typesOf(saved(crd.replace("Namespaced", "namespaced")))).stderr).toContain(
    "must be Namespaced or Cluster",
  );
});
