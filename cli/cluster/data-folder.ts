// A data folder serves one mode and one cluster. Any other use of it would start a server that looks empty.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent, writePrivate } from "../serve/files.ts";

type Membership = { readonly bucket: string; readonly id: string };

const FILE = "cluster.json";
const HOW_TO_MOVE = 'move the data with "edgeplane backup --all" and "edgeplane restore --all"';

export function membershipOf(dataDir: string): Membership | undefined {
  const text = readIfPresent(join(dataDir, FILE));
  return text ? JSON.parse(text) : undefined;
}

export function recordMembership(dataDir: string, membership: Membership): void {
  writePrivate(join(dataDir, FILE), JSON.stringify(membership));
}

export function assertMode(dataDir: string, isCluster: boolean): void {
  const stores = join(dataDir, "stores");
  if (isCluster && existsSync(stores) && readdirSync(stores).length > 0)
    throw new Error(
      `${dataDir} holds the data of a single-node server, which a cluster cannot take over: choose an empty folder, and ${HOW_TO_MOVE}`,
    );
  const bucket = !isCluster && membershipOf(dataDir)?.bucket;
  if (bucket)
    throw new Error(
      `${dataDir} is the cache of an instance of the cluster at ${bucket}: pass --bucket ${bucket}, or choose an empty folder and ${HOW_TO_MOVE}`,
    );
}
