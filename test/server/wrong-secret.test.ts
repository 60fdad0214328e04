import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SecretFolder } from "../../cli/tenancy/secret-folder.ts";
import { idOfSecret } from "../../machinery/trust.ts";
import { Api } from "../support/api.ts";
import { CORE } from "../support/identity.ts";
import { edgeplane } from "../support/process.ts";
import { privateServer, scratchDir } from "../support/server.ts";

const WRONG = "w".repeat(43);

async function refusedThenServed(dataDir: string, cause: RegExp) {
  const file = join(dataDir, "secret");
  const right = readFileSync(file, "utf8");
  writeFileSync(file, WRONG);
  await expect(privateServer({ dataDir })).rejects.toThrow(cause);
  writeFileSync(file, right);
  await using server = await privateServer({ dataDir });
  expect((await server.api.get(`${CORE}/secrets`)).status).toBe(200);
}

test("a start under another secret is refused, though no Secret is stored", async () => {
  const server = await privateServer();
  await server.stop();
  await refusedThenServed(server.dataDir, /cannot start: the server has the wrong secret: its data needs/);
});

test("a rotation that was interrupted before the file changed is finished, and a wrong secret is still refused", async () => {
  const first = await privateServer();
  const { dataDir } = first;
  const folder = new SecretFolder(dataDir);
  const id = await folder.add();
  await new Api(first.root).create("/server/secrets", { id, overlap: false });
  await first.stop();

  const second = await privateServer({ dataDir });
  expect(await edgeplane(["secret", "retire", "--data-dir", dataDir])).toMatchObject({ code: 0 });
  expect(await idOfSecret(readFileSync(join(dataDir, "secret"), "utf8"))).toBe(id);
  await second.stop();
  await refusedThenServed(dataDir, /the server has the wrong secret/);
});

test("data of the first release is not claimed for a wrong secret", async () => {
  const dataDir = scratchDir();
  cpSync(join(import.meta.dirname, "../fixtures/format-1/data"), dataDir, { recursive: true });
  await refusedThenServed(dataDir, /wrong secret: the stored Secrets do not decrypt/);
});
