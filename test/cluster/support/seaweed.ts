import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsClient } from "aws4fetch";
import { freePort } from "../../support/ports.ts";

export const BUCKET = "edgeplane";
const PATIENCE_MS = 60_000;

export type BucketEnv = { AWS_ENDPOINT_URL: string; AWS_ACCESS_KEY_ID: string; AWS_SECRET_ACCESS_KEY: string };

/** SeaweedFS on loopback, with one empty bucket. `weed` must be in PATH. */
export async function startSeaweed(dir: string): Promise<{ env: BucketEnv; pid: number; stop(): Promise<void> }> {
  const [accessKeyId, secretAccessKey] = ["test", randomBytes(16).toString("hex")];
  const identity = {
    name: "test",
    actions: ["Admin"],
    credentials: [{ accessKey: accessKeyId, secretKey: secretAccessKey }],
  };
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, "s3.json"), JSON.stringify({ identities: [identity] }));
  const port = await freePort();
  const ports = [`-s3.port=${port}`, "-s3.port.iceberg=0"];
  for (const name of ["master", "volume", "filer"]) ports.push(`-${name}.port=${await freePort()}`);
  for (const name of ["master", "volume", "filer", "s3"]) ports.push(`-${name}.port.grpc=${await freePort()}`);
  const flags = [
    ...[
      "-logdir=.",
      "server",
      "-dir=.",
      "-ip=127.0.0.1",
      "-ip.bind=127.0.0.1",
      "-master.telemetry=false",
      "-filer",
      "-s3",
    ],
    ...["-s3.config=s3.json", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"],
    ...["-master.volumeSizeLimitMB=1000", "-volume.max=100", "-master.electionTimeout=500ms"],
  ];
  const weed = spawn("weed", [...flags, ...ports], { cwd: dir, stdio: "ignore" });
  await once(weed, "spawn").catch(() => {
    throw new Error("weed is not in PATH: CONTRIBUTING.md says how to install SeaweedFS");
  });
  process.once("exit", () => weed.kill("SIGKILL"));
  const exited = once(weed, "exit");

  const endpoint = `http://127.0.0.1:${port}`;
  const client = new AwsClient({ accessKeyId, secretAccessKey, service: "s3", region: "us-east-1", retries: 0 });
  const put = (path: string, body?: string): Promise<Response> =>
    client.fetch(`${endpoint}/${path}`, { method: "PUT", body });
  for (const deadline = Date.now() + PATIENCE_MS; !(await put(BUCKET).catch(() => undefined))?.ok; await sleep(100)) {
    if (Date.now() > deadline || weed.exitCode !== null) throw new Error("SeaweedFS did not start");
  }
  // It holds its first write until it has made a volume.
  const first = await put(`${BUCKET}/first`, "first");
  if (!first.ok) throw new Error(`SeaweedFS stores nothing: ${await first.text()}`);
  return {
    env: { AWS_ENDPOINT_URL: endpoint, AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey },
    pid: Number(weed.pid),
    async stop() {
      weed.kill("SIGKILL");
      await exited;
    },
  };
}
