import { createRequire } from "node:module";
import manifest from "../../package.json" with { type: "json" };
import { Problem } from "../doctor/problem.ts";
import type { Api } from "../serve/local-request.ts";
import type { ClusterConfig } from "../serve/workerd-config.ts";
import { Bucket } from "./bucket.ts";
import { checkBucket } from "./check-bucket.ts";
import { membershipOf, recordMembership } from "./data-folder.ts";
import { deregister, register } from "./instances.ts";
import { answerWorker } from "./launcher-service.ts";
import { patient } from "./patient-api.ts";
import type { ClusterSettings } from "./settings.ts";
import { createSharedKeys, followRotation, readSharedKeys, type SharedKeys } from "./shared-keys.ts";
import { type Site, standIn } from "./stand-in.ts";

/** This instance's part in its cluster. */
export interface Member {
  readonly keys: SharedKeys & { readonly secret: string };
  readonly config: ClusterConfig;
  /** For workerd, so that no key to the bucket or the peers is written to a file. */
  readonly env: NodeJS.ProcessEnv;
  /** Answers the worker's questions about the cluster. Returns how to stop. */
  answerWorker(socketPath: string): Promise<() => void>;
  standIn(site: Site, stopped: AbortSignal): Promise<void>;
  patient(api: Api): Api;
  /** Once the server is ready. */
  register(url: string): Promise<void>;
  /** Never fails: a record that stays shows as an unreachable instance. */
  deregister(): Promise<void>;
}

/** For requests that may hold up a stop. */
const IMPATIENT_MS = 3000;

/** Checks the bucket and the secret, before workerd sees either. */
export async function joinCluster(settings: ClusterSettings, dataDir: string): Promise<Member> {
  const { location, address, advertise, timeDivisor } = settings;
  const [bucket, impatient] = [new Bucket(location), new Bucket(location, IMPATIENT_MS)];
  const keys = await admit(bucket, settings, dataDir).catch((error: unknown) => {
    throw error instanceof Problem ? new Error(`cannot start: ${error.message}: ${error.fix}`) : error;
  });
  const workerdVersion: string = createRequire(import.meta.url)("workerd/package.json").version;
  const startedAt = new Date().toISOString();
  return {
    keys: { ...keys, secret: settings.secret },
    config: { address, advertise, timeDivisor },
    // workerd takes an empty variable for one that is not set.
    env: {
      EDGEPLANE_NEXT_SECRET: settings.nextSecret,
      WORKERD_CLUSTER_BUCKET: location.url,
      WORKERD_CLUSTER_KEY: keys.peerKey,
      WORKERD_CLUSTER_KEY_FILE: "",
      AWS_ENDPOINT_URL_S3: location.endpoint,
      AWS_REGION: location.region,
      AWS_VIRTUAL_HOSTED_STYLE_REQUEST: String(location.isVirtualHosted),
      AWS_ACCESS_KEY_ID: location.accessKeyId,
      AWS_SECRET_ACCESS_KEY: location.secretAccessKey,
      AWS_SESSION_TOKEN: location.sessionToken ?? "",
      AWS_CREDENTIALS_FILE: "",
    },
    answerWorker: (socketPath) => answerWorker(socketPath, settings),
    standIn: (site, stopped) => standIn(impatient, site, stopped),
    patient,
    async register(url) {
      await followRotation(bucket, keys, settings);
      await register(bucket, { address: advertise, url, version: manifest.version, workerdVersion, startedAt });
    },
    deregister: () => deregister(impatient, advertise).catch(() => {}),
  };
}

async function admit(bucket: Bucket, settings: ClusterSettings, dataDir: string): Promise<SharedKeys> {
  await checkBucket(bucket);
  const { url } = bucket.location;
  const [found, earlier] = [await readSharedKeys(bucket, settings), membershipOf(dataDir)];
  if (earlier && earlier.id !== found?.id)
    throw new Problem(
      `${dataDir} was used with a cluster at ${earlier.bucket}, and ${url} holds ${found ? "another" : "none"}`,
      "correct --bucket and AWS_ENDPOINT_URL, or erase the folder if you mean to leave that cluster",
    );
  const keys = found ?? (await createSharedKeys(bucket, settings));
  recordMembership(dataDir, { bucket: url, id: keys.id });
  return keys;
}
