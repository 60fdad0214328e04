import { lookup } from "node:dns/promises";
import ipaddr from "ipaddr.js";
import { hostAndPort, tryListening } from "../serve/addresses.ts";
import type { Faults } from "../serve/faults.ts";
import { type BucketLocation, locateBucket } from "./location.ts";

export interface ClusterOptions {
  /** `s3://BUCKET/PREFIX`. With it, the server is one instance of a cluster. */
  readonly bucket?: string;
  /** `HOST:PORT`, where this instance listens for the others. */
  readonly clusterAddress?: string;
  /** `HOST:PORT`, where the others reach it, if that differs. */
  readonly clusterAdvertise?: string;
  /** Has the secret, and the bucket's endpoint and keys. Default: this process's. */
  readonly env?: NodeJS.ProcessEnv;
}

export interface ClusterSettings {
  readonly location: BucketLocation;
  readonly address: string;
  /** Also the instance's name. */
  readonly advertise: string;
  readonly secret: string;
  /** What the secret is being rotated to. */
  readonly nextSecret: string | undefined;
  /** Shortens workerd's lease, for tests. */
  readonly timeDivisor: number;
}

const MIN_SECRET_LENGTH = 32;
const PRIVATE_RANGES = ["loopback", "private", "linkLocal", "uniqueLocal", "carrierGradeNat"];

function parseAddress(address: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(address) ?? [];
  const host = bracketed ?? plain;
  if (!host || Number(port) > 65535)
    throw new Error(`${JSON.stringify(address)} is not HOST:PORT, such as 10.0.0.1:7000`);
  return { host, port: Number(port) };
}

function assertPrivate(host: string, mayBeWildcard: boolean): void {
  const range = ipaddr.isValid(host) ? ipaddr.process(host).range() : "private";
  if (range === "unspecified") {
    if (!mayBeWildcard)
      throw new Error(`other instances cannot reach ${host}: give this machine's address in --cluster-advertise`);
  } else if (!PRIVATE_RANGES.includes(range))
    throw new Error(
      `${host} is a public address, and traffic between instances is not encrypted: use a private network`,
    );
}

/** Returns the address with a free port in place of 0. */
async function checkListening(address: string, mayBeWildcard: boolean): Promise<string> {
  const { host, port } = parseAddress(address);
  const { address: ip } = await lookup(host);
  assertPrivate(ip, mayBeWildcard);
  return hostAndPort(host, await tryListening(ip, port));
}

/** Adds to `faults` all that can be known without the bucket. Returns nothing for a single node. */
export async function resolveCluster(given: ClusterOptions, faults: Faults): Promise<ClusterSettings | undefined> {
  const { bucket, clusterAddress: address, clusterAdvertise: advertise, env = process.env } = given;
  if (bucket === undefined) {
    if (address !== undefined || advertise !== undefined)
      faults.add("--cluster-address and --cluster-advertise need --bucket");
    return undefined;
  }

  const location = await faults.check("--bucket: ", () => locateBucket(bucket, env));
  const secret = env.EDGEPLANE_SECRET?.trim() ?? "";
  if (secret.length < MIN_SECRET_LENGTH)
    faults.add(
      `--bucket: EDGEPLANE_SECRET must have at least ${MIN_SECRET_LENGTH} characters, the same on every instance: make one with "openssl rand -base64 32"`,
    );
  if (address === undefined)
    faults.add("--bucket needs --cluster-address HOST:PORT, where the other instances reach this one");
  const bound =
    address !== undefined &&
    (await faults.check("--cluster-address: ", () => checkListening(address, advertise !== undefined)));
  if (advertise !== undefined)
    await faults.check("--cluster-advertise: ", () => assertPrivate(parseAddress(advertise).host, false));
  const nextSecret = env.EDGEPLANE_NEXT_SECRET?.trim() || undefined;
  const timeDivisor = Number(env.EDGEPLANE_UNSAFE_TIME_DIVISOR ?? 1);
  if (!location || !bound) return undefined;
  const reached = advertise?.replace(/:0$/, bound.slice(bound.lastIndexOf(":"))) ?? bound;
  return { location, address: bound, advertise: reached, secret, nextSecret, timeDivisor };
}
