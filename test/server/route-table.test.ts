// Generated from the router and the catalog, so that a new route or kind is covered without anyone remembering to.

import { expect, test } from "vitest";
import { builtinResources } from "../../apis/index.ts";
import { tenants } from "../../apis/tenancy/index.ts";
import { subresourcesOf } from "../../machinery/resource-summary.ts";
import { accountToken } from "../support/identity.ts";
import { routedPaths } from "../support/routes.ts";
import { type Api, newTenant, rootTenant } from "../support/server.ts";

const PUBLIC = [
  "/.well-known/openid-configuration",
  "/healthz",
  "/identity/sign-in",
  "/livez",
  "/openid/v1/jwks",
  "/readyz",
  "/version",
];
const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

function* resourcePaths(): Generator<string> {
  for (const resource of [...builtinResources, tenants]) {
    const base = `${resource.group ? "/apis" : "/api"}/${resource.apiVersion}`;
    const collection = `${base}${resource.isNamespaced ? "/namespaces/default" : ""}/${resource.plural}`;
    yield* [base, `${base}/${resource.plural}`, `${base}/watch/${resource.plural}`];
    yield* [collection, `${collection}?watch=1`, `${collection}/default`];
    for (const { name } of subresourcesOf(resource)) yield `${collection}/default/${name}`;
  }
}

const PATHS = [...new Set([...(await routedPaths()), ...resourcePaths()])];

/** The requests that got another answer than `status`. */
async function exceptions(caller: Api, status: number): Promise<string[]> {
  const found: string[] = [];
  for (const path of PATHS) {
    await Promise.all(
      METHODS.map(async (method) => {
        const response = await caller.fetch(path, { method });
        if (response.status !== status) found.push(`${method} ${path} ${response.status}`);
        await (response.ok ? response.body?.cancel() : response.text());
      }),
    );
  }
  return found.sort();
}

test("the table has routes, kinds and subresources", () => {
  expect(PATHS).toEqual(
    expect.arrayContaining([...PUBLIC, "/identity/tokens", "/api/v1/namespaces/default/pods/default/exec"]),
  );
});

test.each([
  ["a tenant", newTenant],
  ["root", rootTenant],
])("without a token, all of %s but the public paths is 403", async (_name, open) => {
  expect(await exceptions((await open()).as(""), 403)).toEqual(PUBLIC.map((path) => `GET ${path} 200`));
});

test("another tenant's token is 401 everywhere", async () => {
  const [ours, theirs] = [await newTenant(), await newTenant()];
  expect(await exceptions(ours.as(theirs.token), 401)).toEqual([]);
  expect(await exceptions(rootTenant().as(await accountToken(theirs)), 401)).toEqual([]);
});
