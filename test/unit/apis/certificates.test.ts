import * as fc from "fast-check";
import { expect, test } from "vitest";
import { faultsOf } from "../../../apis/certificates/der.ts";
import { assertCertificates, parseRequest } from "../../../apis/certificates/x509.ts";

function pem(label: string, bytes: Uint8Array) {
  return btoa(`-----BEGIN ${label}-----\n${Buffer.from(bytes).toString("base64")}\n-----END ${label}-----\n`);
}

test("bytes that only start like DER are refused with a reason", () => {
  const content = fc.array(fc.constantFrom(0, 1, 2, 3, 6, 0x30, 0x31, 0x80, 0x81, 0xa0, 0xff), { maxLength: 40 });
  const refused = fc.property(content, (bytes) => {
    const der = Uint8Array.of(0x30, bytes.length, ...bytes);
    expect(faultsOf(() => parseRequest(pem("CERTIFICATE REQUEST", der)))).toHaveLength(1);
    expect(faultsOf(() => assertCertificates(pem("CERTIFICATE", der)))).toHaveLength(1);
  });
  fc.assert(refused, { seed: 1, numRuns: 1000 });
});

test("a request past the size limit is refused before it is read", () => {
  const [fault] = faultsOf(() => parseRequest(pem("CERTIFICATE REQUEST", new Uint8Array(200_000))));
  expect(fault).toContain("more than 131072 bytes");
});
