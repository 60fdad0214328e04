import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { builtinType } from "../../../apis/types.ts";
import { unwrap, wrap } from "../../../machinery/codecs/envelope.ts";
import { decodeJson } from "../../../machinery/codecs/json.ts";
import { decodeYaml } from "../../../machinery/codecs/yaml.ts";
import { encodeYaml } from "../../../machinery/codecs/yaml-encode.ts";
import { printJson } from "../../../machinery/json.ts";

// The round-trip pairs of kubernetes/api's testdata/HEAD, which are not part of this project.
const folder = process.env.API_FIXTURES_DIR;
const names = folder ? readdirSync(folder).flatMap((file) => /^(.*)\.pb$/.exec(file)?.[1] ?? []) : [];

describe.skipIf(!folder)("Kubernetes' own fixtures (API_FIXTURES_DIR)", () => {
  test("are there", () => expect(names).not.toEqual([]));

  test.each(names)("%s is the same object in JSON, YAML and protobuf, byte for byte", (name) => {
    const bytes = new Uint8Array(readFileSync(join(folder, `${name}.pb`)));
    const json = decodeJson(readFileSync(join(folder, `${name}.json`), "utf8"));
    const { apiVersion, kind, message } = unwrap(bytes);
    const type = builtinType(apiVersion || "v1", name.split(".").at(-1));

    const unknown = [];
    expect(printJson(type.conform(json, (path) => unknown.push(path)))).toBe(printJson(json));
    expect(unknown).toEqual([]);
    expect(type.conform({ ...type.protobuf.decode(message), apiVersion, kind })).toEqual(json);
    expect(wrap(apiVersion, kind, type.protobuf.encode(json))).toEqual(bytes);
    expect(decodeYaml(encodeYaml(json))).toEqual(json);
  });
});
