import { randomUUID } from "node:crypto";
import { type Bucket, NO_CONDITIONAL_WRITES } from "./bucket.ts";

/** Tries all that a cluster needs of its bucket, on one object that it deletes again. Returns how long a write took. */
export async function checkBucket(bucket: Bucket): Promise<number> {
  // The listing comes first, because some stores create a missing bucket at the first write.
  await bucket.list("probe");
  const key = `probe-${randomUUID()}`;
  const first = await bucket.put(key, "first", "absent");
  if (!first) throw NO_CONDITIONAL_WRITES;
  try {
    const began = performance.now();
    const second = await bucket.put(key, "second", { etag: first });
    const took = Math.round(performance.now() - began);
    const isHonoured =
      second && !(await bucket.put(key, "third", "absent")) && !(await bucket.put(key, "fourth", { etag: first }));
    if (!isHonoured) throw NO_CONDITIONAL_WRITES;
    return took;
  } finally {
    await bucket.delete(key);
  }
}
