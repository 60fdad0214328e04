// What all other parts stand on: the platform, the stores, and who is who.

import { type Options, parseOptions } from "../../apis/config/options.ts";
import type { Clock } from "../../machinery/clock.ts";
import type { Controller } from "../../machinery/controller.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { CallStore, StoreStub } from "../../machinery/store/stub.ts";
import { Authenticator } from "../auth/authenticator.ts";
import { SigningKeys } from "../auth/tokens/signing-keys.ts";
import type { AdmissionPlugin } from "../contracts/admission.ts";
import type { RunJob } from "../contracts/call.ts";
import { createEgress, type Egress } from "../egress/egress.ts";
import type { HealthCheck } from "../endpoints/server/health.ts";
import type { JobContext } from "../loopback/job-context.ts";
import type { Env } from "../platform/env.ts";
import { noticingLostCalls } from "../platform/lost-calls.ts";
import { createOutbound, type Outbound } from "../platform/outbound.ts";
import { ServerSecrets } from "../platform/secrets.ts";
import { sharingCalls } from "../platform/shared-calls.ts";
import { Shares } from "../platform/shares/index.ts";
import { storeCaller } from "../platform/stubs.ts";
import { type Clusters, createClusters } from "../storage/cluster.ts";
import { ConfigurationCache } from "../storage/configuration-cache.ts";
import { Encryption } from "../storage/encryption.ts";
import { RecentWrites } from "../storage/recent-writes.ts";
import { Directory } from "../tenancy/directory.ts";
import { checkSecrets } from "../tenancy/secret-check.ts";

export interface Blueprint {
  readonly resources: readonly Resource[];
  readonly plugins: readonly AdmissionPlugin[];
  readonly controllers: readonly Controller<JobContext>[];
  readonly healthChecks: readonly HealthCheck[];
  readonly now: Clock;
}

export interface Base extends Blueprint {
  readonly env: Env;
  readonly options: Options;
  readonly outbound: Outbound;
  readonly egress: Egress;
  readonly secrets: ServerSecrets;
  readonly shares: Shares;
  readonly keys: SigningKeys;
  readonly authenticator: Authenticator;
  readonly callStore: CallStore;
  readonly clusters: Clusters;
  readonly directory: Directory;
  readonly runJob: RunJob;
  /** For code inside a Durable Object, which reaches its own store without a call. */
  clustersWithin(store: { name?: string; stub: StoreStub }): Clusters;
  /** Fails unless the server's secrets are those of the stored data. */
  checkSecrets(): Promise<void>;
}

/** A watch takes some 6 kB of the heap, of which Cloudflare allows 128 MB in all. */
const HOSTED_WATCHES = 5000;
const SELF_HOSTED_WATCHES = 12_000;

export function wireBase(env: Env, blueprint: Blueprint, runJob: RunJob): Base {
  const { now } = blueprint;
  const secrets = new ServerSecrets(env);
  const options = parseOptions(env.EDGEPLANE_OPTIONS);
  const outbound = createOutbound(env, options);
  const guarded = (call: CallStore): CallStore => (env.LAUNCHER ? noticingLostCalls(call) : call);
  const callStore = guarded(storeCaller(env.STORE));

  const shares = new Shares(
    now,
    options.maxWatches ?? (outbound.honoursCaBundle ? SELF_HOSTED_WATCHES : HOSTED_WATCHES),
  );
  const caches = {
    configurations: new ConfigurationCache(shares, now),
    recentWrites: new RecentWrites(),
    shares,
    secrets,
    encryption: new Encryption(secrets),
  };
  const clusters = createClusters({ ...caches, callStore, callTogether: sharingCalls(callStore, now) });

  const keys = new SigningKeys(secrets);
  const authenticator = new Authenticator(keys, outbound, options.rootIssuers);
  const egress = createEgress(outbound, options);
  const directory = new Directory({ clusters, now, hasRunBefore: options.hasRunBefore, runJob });

  return {
    ...blueprint,
    ...{ env, options, outbound, egress, secrets, shares, keys, authenticator, callStore, clusters, directory, runJob },
    clustersWithin(store) {
      const callWithin = guarded(storeCaller(env.STORE, store));
      return createClusters({ ...caches, callStore: callWithin, callTogether: callWithin });
    },
    checkSecrets: () => checkSecrets({ ...caches, clusters, directory, now }),
  };
}
