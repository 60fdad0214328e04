import { randomBytes, randomUUID } from "node:crypto";
import { compactDecrypt } from "jose/jwe/compact/decrypt";
import { CompactEncrypt } from "jose/jwe/compact/encrypt";
import { deriveKeyBytes } from "../../machinery/derived-keys.ts";
import { Problem } from "../doctor/problem.ts";
import { createAuthority, type KeyPair } from "../serve/x509.ts";
import type { Bucket } from "./bucket.ts";
import type { ClusterSettings } from "./settings.ts";

/** What all instances must have alike. None derives from the secret, so a rotation changes no kubeconfig and parts no peers. */
export interface SharedKeys {
  /** Tells this cluster from another that once had the same prefix. */
  readonly id: string;
  readonly authority: KeyPair;
  readonly frontProxyAuthority: KeyPair;
  /** Authenticates the instances to each other. */
  readonly peerKey: string;
}

type Secrets = Pick<ClusterSettings, "secret" | "nextSecret">;

/** One encrypted copy on each line: for the secret and, during a rotation, for the next. */
export const SHARED_KEYS = "keys";
const PURPOSE = "cluster keys";

function create(): SharedKeys {
  return {
    id: randomUUID(),
    authority: createAuthority("edgeplane-ca"),
    frontProxyAuthority: createAuthority("edgeplane-front-proxy-ca"),
    peerKey: randomBytes(32).toString("hex"),
  };
}

async function encrypt(keys: SharedKeys, secret: string): Promise<string> {
  return new CompactEncrypt(Buffer.from(JSON.stringify(keys)))
    .setProtectedHeader({ alg: "dir", enc: "A256GCM" })
    .encrypt(await deriveKeyBytes(secret, PURPOSE));
}

async function decrypt(text: string, secret: string): Promise<SharedKeys | undefined> {
  const opened = await compactDecrypt(text, await deriveKeyBytes(secret, PURPOSE)).catch(() => undefined);
  return opened && JSON.parse(Buffer.from(opened.plaintext).toString());
}

async function find(copies: readonly string[], secret: string): Promise<{ at: number; keys: SharedKeys } | undefined> {
  const opened = await Promise.all(copies.map((copy) => decrypt(copy, secret)));
  const at = opened.findIndex(Boolean);
  return opened[at] && { at, keys: opened[at] };
}

/** Nothing, if no instance has ever started on this prefix. */
export async function readSharedKeys(bucket: Bucket, { secret, nextSecret }: Secrets): Promise<SharedKeys | undefined> {
  const copies = (await bucket.get(SHARED_KEYS))?.text.split("\n");
  if (!copies) return undefined;
  const found = (await find(copies, secret)) ?? (nextSecret && (await find(copies, nextSecret)));
  if (found) return found.keys;
  throw new Problem(
    `EDGEPLANE_SECRET is not the secret of the cluster at ${bucket.location.url}`,
    "give every instance the same secret, or choose another prefix for a new cluster",
  );
}

/** Of instances that start at once, one writes its keys, and all read those. */
export async function createSharedKeys(bucket: Bucket, secrets: Secrets): Promise<SharedKeys> {
  await bucket.put(SHARED_KEYS, await encrypt(create(), secrets.secret), "absent");
  return (await readSharedKeys(bucket, secrets)) ?? createSharedKeys(bucket, secrets);
}

/** Adds a copy for the next secret, and drops those for secrets before this one. Only for secrets that the server has accepted. */
export async function followRotation(bucket: Bucket, keys: SharedKeys, secrets: Secrets): Promise<void> {
  const { secret, nextSecret } = secrets;
  const stored = await bucket.get(SHARED_KEYS);
  if (!stored) return;
  const copies = stored.text.split("\n");
  const kept = copies.slice((await find(copies, secret))?.at ?? 0);
  if (nextSecret && !(await find(kept, nextSecret))) kept.push(await encrypt(keys, nextSecret));
  const text = kept.join("\n");
  if (text !== stored.text && !(await bucket.put(SHARED_KEYS, text, stored)))
    await followRotation(bucket, keys, secrets);
}
