import { expect, test } from "vitest";
import { configMaps } from "../support/objects.ts";
import { newTenant } from "../support/server.ts";

const MANIFEST = "apiVersion: v1\r\nkind: ConfigMap\r\nmetadata:\r\n  name: a\r\ndata:\r\n  a: café\r\n";
const marked = (encoding: BufferEncoding) => Buffer.from(`\ufeff${MANIFEST}`, encoding);

test("YAML is read as UTF-8 or marked UTF-16, and any other encoding is refused", async () => {
  const api = await newTenant();
  for (const send of [
    (body: Buffer) => api.post(`${configMaps()}?dryRun=All`, body, { "content-type": "application/yaml" }),
    (body: Buffer) => api.patch(`${configMaps()}/a?dryRun=All&fieldManager=a`, "apply", body),
  ]) {
    for (const body of [marked("utf8"), marked("utf16le"), marked("utf16le").swap16()])
      expect((await send(body)).body.data).toEqual({ a: "café" });
    const { body } = await send(Buffer.from(MANIFEST, "latin1"));
    expect(body).toMatchObject({ code: 400, message: expect.stringContaining("not valid UTF-8") });
  }
});
