import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CORE } from "../support/identity.ts";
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

test("data of the first release is not claimed for a wrong secret", async () => {
  const dataDir = scratchDir();
  cpSync(join(import.meta.dirname, "../fixtures/format-1/data"), dataDir, { recursive: true });
  await refusedThenServed(dataDir, /wrong secret: the stored Secrets do not decrypt/);
});
