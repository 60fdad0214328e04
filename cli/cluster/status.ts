import type { ClusterStatus } from "../../machinery/cluster-status.ts";
import { Problem } from "../doctor/problem.ts";
import type { Bucket } from "./bucket.ts";
import { checkBucket } from "./check-bucket.ts";
import { listInstances, probe } from "./instances.ts";

/** As this machine sees it. */
export async function clusterStatus(bucket: Bucket): Promise<ClusterStatus> {
  const { url } = bucket.location;
  try {
    const writeMilliseconds = await checkBucket(bucket);
    const records = await listInstances(bucket);
    const instances = await Promise.all(
      records.map(async (record) => ({ ...record, ...(await probe(record.address)) })),
    );
    return { bucket: { url, writeMilliseconds }, instances };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { bucket: { url, problem: { message: error.message, fix: error.fix } }, instances: [] };
  }
}
