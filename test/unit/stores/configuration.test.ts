import * as fc from "fast-check";
import { expect, test } from "vitest";
import { CachedConfiguration } from "../../../worker/config/configuration.ts";

const THINGS = { group: "example.com", plural: "things" };
const keyOf = (n: number) => `example.com/things//t${n}`;
const batch = fc.uniqueArray(fc.tuple(fc.nat(60).map(keyOf), fc.option(fc.nat().map(String))), {
  selector: ([key]) => key,
  maxLength: 4,
});

test("each revision keeps its own views and their true size, whatever comes after it", () => {
  const holds = fc.property(fc.array(batch, { minLength: 100, maxLength: 200 }), (batches) => {
    const revisions = [{ configuration: CachedConfiguration.NONE, model: new Map<string, string>() }];
    for (const [since, digests] of batches.entries()) {
      const model = new Map([...revisions[since].model, ...digests]);
      for (const [key, digest] of digests) if (digest === null) model.delete(key);
      revisions.push({
        configuration: revisions[since].configuration.with({ epoch: since + 1, since, digests }),
        model,
      });
    }
    for (const { configuration, model } of revisions) {
      const table = configuration.table(THINGS);
      expect([...table].map(String).sort()).toEqual([...model].map(String).sort());
      const keys = Array.from({ length: 61 }, (_, n) => keyOf(n));
      expect(keys.map((key) => table.get(key)?.toString())).toEqual(keys.map((key) => model.get(key)));
      expect(configuration.bytes).toBe([...model].flat().join("").length);
    }
  });
  fc.assert(holds, { seed: 1, numRuns: 10 });
});
