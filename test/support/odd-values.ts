import type { Body } from "./api.ts";
import type { Random } from "./random.ts";

/** None is a URL or a host, so that nothing made of them can lead a server anywhere. */
export const ODD_WORDS = [
  ...["", "a", "a", "a", "b", "A", "-", "*", ".", "..", "/", "a/b", "a.b/c", "a b", "%", "\0", "\n", "é", "\ud800"],
  ...["__proto__", "constructor", "toString", "0", "1", "-1", "10%", "1Gi", "1e999", "9223372036854775808", "true"],
  ...["None", "TCP", "Always", "Exists", "In", "True", "Ready", "v1", "cpu", "10.0.0.0/33", "2024-02-30T00:00:00Z"],
  "x".repeat(300),
];
const ODD_NUMBERS = [0, 0, 1, 1, 2, -1, 80, 65536, 2 ** 31 - 1, -(2 ** 31)];
const MISFITS = [null, null, null, {}, [], [null], [[]], "", 0.5, 2 ** 63, true, { $patch: "delete" }];
const TIMES = ["2024-01-31T00:00:00Z", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"];
const DEEPEST = 9;

/** Makes values that mostly fit an OpenAPI schema, so that they get past decoding and reach a kind's own rules. */
export class OddValues {
  readonly #schemas: Body;
  readonly #random: Random;

  constructor(schemas: Body, random: Random) {
    this.#schemas = schemas;
    this.#random = random;
  }

  /** `base` with a few of its parts, or of the parts that it could have, made odd. */
  vary(reference: Body, base?: Body, depth = 0): unknown {
    const random = this.#random;
    const [name, schema] = this.#resolve(reference);
    if (depth > DEEPEST) return base;
    if (depth > 0 && random.oneIn(60)) return random.pick(MISFITS);
    if (schema.type === "array") {
      const length = Math.max(random.below(3), base?.length ?? 0);
      return Array.from({ length }, (_, i) => this.vary(schema.items, base?.[i], depth + 1));
    }
    if (schema.type !== "object") return this.#leaf(name, schema);

    const { properties, additionalProperties = {} } = schema;
    const known = Object.keys(properties ?? {}).filter((key) => depth > 0 || !/^(kind|apiVersion)$/.test(key));
    const had = Object.keys(base ?? {}).filter((key) => known.includes(key));
    const keys = Array.from({ length: 1 + random.below(base ? 2 : 4) }, () =>
      random.pick(had.length && random.oneIn(2) ? had : known.length ? known : ODD_WORDS),
    );
    const varied = keys.map((key) => {
      const earlier = Object.hasOwn(base ?? {}, key) ? base[key] : undefined;
      return [key, this.vary(known.length ? properties[key] : additionalProperties, earlier, depth + 1)];
    });
    return { ...base, ...Object.fromEntries(varied) };
  }

  #resolve(schema: Body): [name: string, schema: Body] {
    const name = (schema.allOf?.[0] ?? schema).$ref?.split("/").at(-1) ?? "";
    return [name, name ? this.#schemas[name] : schema];
  }

  #leaf(name: string, { type, format, enum: choices }: Body): unknown {
    const random = this.#random;
    if (choices && !random.oneIn(8)) return random.pick(choices);
    if (name.endsWith("Quantity")) return random.pick(["0", "1", "-1", "1n", "1Gi", "100Ei", "1e999"]);
    if (format === "date-time") return random.pick(TIMES).replace("Z", name.endsWith("MicroTime") ? ".000000Z" : "Z");
    if (format === "byte") return btoa(random.pick(["", "a", "{}"]));
    if (type === "boolean") return random.oneIn(2);
    const isNumber = type === "integer" || type === "number" || (!type && random.oneIn(2));
    return random.pick<unknown>(isNumber ? ODD_NUMBERS : ODD_WORDS);
  }
}
