import { CLUSTER_STATUS_PATH, type ClusterStatus } from "../../machinery/cluster-status.ts";
import { assertNoArguments, COMMON_FLAGS, CONTEXT_USAGE, formatOf, onlyArgument, runAction } from "../arguments.ts";
import { Bucket } from "../cluster/bucket.ts";
import { deregister, listInstances, probe } from "../cluster/instances.ts";
import { locateBucket } from "../cluster/location.ts";
import { clusterStatus } from "../cluster/status.ts";
import { parseFlags, UsageError } from "../command.ts";
import { printAs } from "../print-as.ts";
import { printRows } from "../table.ts";
import { clientOf, rootContext } from "../tenancy/root.ts";

export const usage = `Shows the instances of a self-hosted cluster.

Usage: edgeplane cluster status [FLAGS]
       edgeplane cluster forget ADDRESS --bucket s3://BUCKET/PREFIX

"status" fails unless the bucket works and every instance is ready. An instance that was killed stays in the list until
it starts again at the same address, or until "forget" removes it.

  --bucket s3://BUCKET/PREFIX
                         Ask the bucket and the instances from this machine, with the variables that "serve" takes,
                         and not through the server. This works while the server is down
  -o, --output FORMAT    table (default), json or yaml
${CONTEXT_USAGE}`;

const BUCKET_FLAG = { bucket: { type: "string" } } as const;

function openBucket(url: string): Bucket {
  return new Bucket(locateBucket(url, process.env));
}

function printTable({ bucket, instances }: ClusterStatus): void {
  if (instances.length === 0) return;
  printRows([
    ["INSTANCE", "HEALTH", "VERSION", "WORKERD", "STARTED", "URL"],
    ...instances.map((one) => [one.address, one.health, one.version, one.workerdVersion, one.startedAt, one.url]),
  ]);
  console.log(`\nThe bucket ${bucket.url} took ${bucket.writeMilliseconds} ms for a write.`);
}

function faultsOf({ bucket: { url, problem }, instances }: ClusterStatus): string[] {
  if (problem) return [`${problem.message}: ${problem.fix}`];
  if (instances.length === 0) return [`no instance is running on ${url}`];
  return instances
    .filter(({ health }) => health !== "Ready")
    .map(({ address, reason }) => `${address} is not ready: ${reason}`);
}

async function status(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, { ...COMMON_FLAGS, ...BUCKET_FLAG });
  assertNoArguments(positionals);
  const format = formatOf(flags.output, ["table", "json", "yaml"]);
  const found = flags.bucket
    ? await clusterStatus(openBucket(flags.bucket))
    : await clientOf(rootContext(flags)).request<ClusterStatus>(CLUSTER_STATUS_PATH);
  if (format === "table") printTable(found);
  else printAs(format, found);
  const faults = faultsOf(found);
  if (faults.length > 0) throw new Error(faults.join("\n"));
}

async function forget(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseFlags(args, BUCKET_FLAG);
  const address = onlyArgument("the instance's address", positionals);
  if (!flags.bucket) throw new UsageError("--bucket is missing");
  const bucket = openBucket(flags.bucket);
  if (!(await listInstances(bucket)).some((one) => one.address === address))
    throw new Error(`the cluster has no instance ${address}`);
  if ((await probe(address)).health !== "Unreachable")
    throw new Error(`${address} is running: stop it with SIGTERM, and it leaves the list by itself`);
  await deregister(bucket, address);
  console.log(`instance ${address} forgotten`);
}

export function run(args: string[]): Promise<void> {
  return runAction({ status, forget }, args);
}
