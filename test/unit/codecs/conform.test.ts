import { expect, test } from "vitest";
import { builtinType, objectMetaType } from "../../../apis/types.ts";
import { parseJson, printJson } from "../../../machinery/json.ts";

const configMap = builtinType("v1", "ConfigMap");
const pod = builtinType("v1", "Pod");

test("fields come in their struct's order, map keys sorted, and empty ones not at all", () => {
  const given = {
    data: { b: "", a: null, c: undefined },
    binaryData: {},
    metadata: { labels: {}, name: "a" },
    kind: "K",
  };
  expect(printJson(configMap.conform(given))).toBe('{"kind":"K","metadata":{"name":"a"},"data":{"a":"","b":""}}');
});

test("a pointer keeps its zero, a plain field loses it, and a struct is always there", () => {
  expect(pod.conform({ spec: { hostNetwork: false, hostUsers: false, containers: [null] } })).toEqual({
    metadata: {},
    spec: { containers: [{ name: "", resources: {} }], hostUsers: false },
    status: {},
  });
});

test("an unset time and an empty list print as null where Kubernetes cannot omit them", () => {
  const { status } = pod.conform({ status: { conditions: [{ lastTransitionTime: "2024-02-29T23:30:00.9-01:00" }] } });
  expect(status.conditions).toEqual([
    { type: "", status: "", lastProbeTime: null, lastTransitionTime: "2024-03-01T00:30:00Z" },
  ]);
  expect(builtinType("rbac.authorization.k8s.io/v1", "Role").conform({ rules: [] }).rules).toBeNull();
  expect(builtinType("v1", "PodList").conform({ items: [] }).items).toEqual([]);
});

test("unknown fields are dropped and named in the order given; case matters", () => {
  const unknown = [];
  pod.conform({ Spec: 1, spec: { containers: [{}, { constructor: 1 }] }, x: undefined }, (path) => unknown.push(path));
  expect(unknown).toEqual(["Spec", "spec.containers[1].constructor"]);
});

test("__proto__ is an ordinary map key, in protobuf too", () => {
  const text = '{"metadata":{},"data":{"__proto__":"\ufeffé"}}';
  const { encode, decode } = configMap.protobuf;
  expect(printJson(configMap.conform(decode(encode(configMap.conform(parseJson(text))))))).toBe(text);
});

test("64-bit integers stay exact", () => {
  const { encode, decode } = objectMetaType.protobuf;
  for (const generation of [-1, 2n ** 63n - 1n, -(2n ** 63n)])
    expect(objectMetaType.conform(decode(encode({ generation })))).toEqual({ generation });
});

test.each([
  [{ spec: { priority: 2 ** 31 } }, "number 2147483648 into Go struct field PodSpec.spec.priority of type int32"],
  [{ metadata: { generation: 2 ** 63 } }, "ObjectMeta.metadata.generation of type int64"],
  [{ metadata: { labels: { a: 1 } } }, "number into Go struct field ObjectMeta.metadata.labels of type string"],
  [{ spec: { containers: {} } }, "object into Go struct field PodSpec.spec.containers of type []v1.Container"],
  [{ spec: { overhead: { cpu: "lots" } } }, "(at spec.overhead.cpu)"],
  [{ status: { startTime: "2023-02-29T00:00:00Z" } }, "(at status.startTime)"],
  [[], "array into Go value of type v1.Pod"],
])("%j is refused with the field's name", (value, message) => {
  expect(() => pod.conform(value)).toThrow(
    expect.objectContaining({ code: 400, message: expect.stringContaining(message) }),
  );
});

test("base64 must be padded, and loses its line breaks", () => {
  expect(configMap.conform({ binaryData: { a: "aG\nl=" } }).binaryData).toEqual({ a: "aGk=" });
  expect(() => configMap.conform({ binaryData: { a: "aGk" } })).toThrow("illegal base64 data");
});

test("schemas carry what patches and field ownership need, even for inlined and recursive types", () => {
  const { containers, volumes } = pod.schema.properties.spec.properties;
  expect(containers).toMatchObject({ "x-kubernetes-patch-merge-key": "name", "x-kubernetes-list-type": "map" });
  expect(containers.items.properties.ports.items.properties.protocol).toMatchObject({ default: "TCP" });
  expect(volumes.items.properties.hostPath.required).toEqual(["path"]);
  const props = builtinType("apiextensions.k8s.io/v1", "JSONSchemaProps").schema;
  expect(props.properties.not.properties).toBe(props.properties);
});
