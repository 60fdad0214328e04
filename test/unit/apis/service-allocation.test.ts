import { expect, test } from "vitest";
import { allocation } from "../../../apis/core/service/allocation.ts";
import { services } from "../../../apis/core/services.ts";

const wanted = services.type.conform({ metadata: { name: "a" }, spec: { type: "NodePort", ports: [{ port: 80 }] } });

test("every node port is given once, the lowest ones last, and then the range is full", () => {
  const taken = new Set<string>();
  const given = Array.from({ length: 2768 }, (_, i) => {
    const service = allocation.allocate(wanted, undefined, taken, () => ((i * 7919) % 2768) / 2768);
    for (const claim of allocation.claims(service)) taken.add(claim);
    return service.spec.ports?.[0]?.nodePort ?? 0;
  });
  expect(given.toSorted()).toEqual(Array.from({ length: 2768 }, (_, i) => 30000 + i));
  expect(Math.max(...given.slice(-86))).toBe(30085);
  expect(taken.size).toBe(2 * 2768);
  expect(() => allocation.allocate(wanted, undefined, taken, () => 0)).toThrow("range is full");
});

test("two spellings of one address are one claim", () => {
  const [plain, padded] = ["10.96.0.9", "10.096.0.009"].map((clusterIP) =>
    allocation.claims({ ...wanted, spec: { clusterIP } }),
  );
  expect(plain).toHaveLength(1);
  expect(padded).toEqual(plain);
});
