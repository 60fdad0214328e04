import * as fc from "fast-check";
import { expect, test } from "vitest";
import { builtinType } from "../../../apis/types.ts";
import { unwrap, wrap } from "../../../machinery/codecs/envelope.ts";
import { decodeJson } from "../../../machinery/codecs/json.ts";
import { decodeYaml } from "../../../machinery/codecs/yaml.ts";
import { encodeYaml } from "../../../machinery/codecs/yaml-encode.ts";
import { deepEqual, printJson } from "../../../machinery/json.ts";
import { StatusError } from "../../../machinery/status.ts";

const RUNS = { seed: 34, numRuns: Number(process.env.FUZZ_RUNS ?? 1000) };

const SAMPLES = [
  [
    builtinType("v1", "Pod"),
    {
      metadata: { name: "a", labels: { a: "b" }, generation: 2n ** 60n, creationTimestamp: "2024-01-31T00:00:00Z" },
      spec: {
        containers: [{ name: "c", resources: { limits: { cpu: "1" } }, livenessProbe: { tcpSocket: { port: "web" } } }],
        securityContext: { supplementalGroups: [1, 2] },
      },
    },
  ],
  [
    builtinType("apiextensions.k8s.io/v1", "JSONSchemaProps"),
    { maximum: 1.5, default: { a: [1] }, items: { additionalProperties: false }, dependencies: { a: ["b"] } },
  ],
  [
    builtinType("certificates.k8s.io/v1", "CertificateSigningRequest"),
    { spec: { request: "aGk=", extra: { a: ["b", "c"] } } },
  ],
];

/** `undefined` for a 400. Anything else that is thrown fails the test. */
function accepted(run) {
  try {
    return run();
  } catch (error) {
    if (!(error instanceof StatusError) || error.code !== 400) throw error;
    return undefined;
  }
}

function damaged(original, pieces) {
  const edits = fc.array(fc.tuple(fc.nat(original.length), fc.nat(3), fc.array(pieces, { maxLength: 2 })), {
    minLength: 1,
    maxLength: 3,
  });
  return edits.map((list) =>
    list.reduce((items, [at, cut, added]) => items.toSpliced(at, cut, ...added), [...original]),
  );
}

/** What was accepted must be canonical, and survive every encoding. */
function expectStable(type, object) {
  if (object === undefined) return;
  const text = printJson(object);
  expect(printJson(type.conform(decodeJson(text)))).toBe(text);
  expect(deepEqual(type.conform(decodeYaml(encodeYaml(object))), object)).toBe(true);
  expect(type.conform(type.protobuf.decode(type.protobuf.encode(object)))).toBeTypeOf("object");
}

const PIECES = fc.constantFrom(..."{}[]:,\"'\\\n\t -?&*!|>#%0.e\0\ufeff", "<<", "null", "&a ", "*a", "!!int ", "---\n");

test.each([
  ["JSON", printJson, decodeJson],
  ["YAML", encodeYaml, decodeYaml],
])("damaged %s is read or refused with a 400", (_name, print, decode) => {
  for (const [type, sample] of SAMPLES) {
    const check = (pieces) =>
      expectStable(
        type,
        accepted(() => type.conform(decode(pieces.join(""), () => {}))),
      );
    fc.assert(fc.property(damaged(print(sample), PIECES), check), RUNS);
  }
});

test("damaged protobuf is read or refused with a 400", () => {
  for (const [type, sample] of SAMPLES) {
    const body = wrap("v1", "K", type.protobuf.encode(type.conform(sample)));
    const read = (bytes) => type.conform(type.protobuf.decode(unwrap(Uint8Array.from(bytes)).message));
    const check = (bytes) =>
      expectStable(
        type,
        accepted(() => read(bytes)),
      );
    fc.assert(fc.property(damaged(body, fc.nat(255)), check), RUNS);
  }
});

test("protobuf that nests too deeply is refused", () => {
  const { encode, decode } = builtinType("apiextensions.k8s.io/v1", "JSONSchemaProps").protobuf;
  const deep = Array.from({ length: 600 }).reduce((not) => ({ not }), {});
  expect(() => decode(encode(deep))).toThrow("max depth");
});

test("any JSON value survives YAML", () => {
  const survives = (value) => deepEqual(decodeYaml(encodeYaml({ value })), { value });
  fc.assert(
    fc.property(
      fc.json({ stringUnit: "binary" }).map((text) => decodeJson(text)),
      survives,
    ),
    RUNS,
  );
});
