import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { freePort } from "../../support/ports.ts";
import { Instance, type Machine } from "./instance.ts";
import { BUCKET } from "./seaweed.ts";

export interface Cluster extends AsyncDisposable {
  readonly bucket: string;
  readonly env: NodeJS.ProcessEnv;
  readonly instances: readonly Instance[];
  /** Not started. */
  add(machine?: Partial<Machine>): Promise<Instance>;
}

/** Starts all instances at once, on loopback and on a new prefix, unless `machines` say otherwise. */
export async function startCluster(
  dir: string,
  variables: NodeJS.ProcessEnv,
  machines: readonly Partial<Machine>[],
): Promise<Cluster> {
  const bucket = `s3://${BUCKET}/tests/${randomBytes(6).toString("hex")}`;
  const env = { EDGEPLANE_SECRET: randomBytes(32).toString("base64"), ...variables };
  const instances: Instance[] = [];
  async function add(machine?: Partial<Machine>): Promise<Instance> {
    const [port, clusterAddress] = [await freePort(), `127.0.0.1:${await freePort()}`];
    const dataDir = join(dir, `instance-${instances.length}`);
    const instance = new Instance({
      bucket,
      host: "127.0.0.1",
      port,
      clusterAddress,
      dataDir,
      ...machine,
      env: { ...env, ...machine?.env },
    });
    instances.push(instance);
    return instance;
  }
  const dispose = async (): Promise<void> => void (await Promise.all(instances.map((one) => one.stop("SIGKILL"))));
  for (const machine of machines) await add(machine);
  await Promise.all(instances.map((one) => one.start())).catch(async (error: unknown) => {
    await dispose();
    throw error;
  });
  return { bucket, env, instances, add, [Symbol.asyncDispose]: dispose };
}

export const THREE = [{}, {}, {}];
