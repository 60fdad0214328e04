// @ts-check
// Plain JavaScript without dependencies: this runs on Node 20, before anything is installed.
import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { tryLock } from "./lock.mjs";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const MODULES = join(ROOT, "node_modules");
const STAMP = join(ROOT, "dist/.sources");
const SOURCES = "apis bin cli client console controllers durable-objects machinery scripts worker package-lock.json";

/** Installs the dependencies, unless those of the lock file are there. */
export async function ensureInstalled() {
  // npm would warn of every tool that wants a later Node than the user's. They run on the one that it installs.
  await once(isInstalled, () => run("npm", ["ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"]));
}

/** Installs and builds what is missing or stale. A published package has no sources, and comes built. */
export async function ensureBuilt() {
  if (!existsSync(join(ROOT, "scripts/build.ts"))) return;
  const sources = fingerprint();
  const isBuilt = () => existsSync(STAMP) && readFileSync(STAMP, "utf8") === sources;
  if (existsSync(MODULES) && isBuilt()) return;
  await ensureInstalled();
  await once(isBuilt, () => {
    run(join(MODULES, ".bin/node"), ["scripts/build.ts"]);
    writeFileSync(STAMP, sources);
  });
}

/**
 * Of several starts at once, one does the work and the others wait for it.
 * @param {() => boolean} isDone
 * @param {() => void} work
 */
async function once(isDone, work) {
  let release = await tryLock(ROOT, "build");
  while (!release) release = await sleep(50).then(() => tryLock(ROOT, "build"));
  try {
    if (!isDone()) work();
  } finally {
    release();
  }
}

/** @returns {boolean} */
function isInstalled() {
  if (!existsSync(MODULES)) return false;
  // A linked folder is shared with other checkouts, and not this one's to replace.
  if (lstatSync(MODULES).isSymbolicLink()) return true;
  // npm writes this record last, so an interrupted installation has none.
  const record = join(MODULES, ".package-lock.json");
  if (!existsSync(record)) return false;
  const [installed, wanted] = [record, join(ROOT, "package-lock.json")].map(
    (file) => JSON.parse(readFileSync(file, "utf8")).packages,
  );
  return Object.keys({ ...wanted[""].dependencies, ...wanted[""].devDependencies })
    .map((name) => `node_modules/${name}`)
    .every((path) => installed[path]?.version === wanted[path].version);
}

/** @returns {string} a text that changes whenever a source is edited, added, moved or removed */
function fingerprint() {
  let sum = 0n;
  /** @param {string} path */
  const visit = (path) => {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    sum += stats ? stats.mtimeNs + stats.size : 0n;
    if (stats?.isDirectory()) for (const name of readdirSync(path)) visit(`${path}/${name}`);
  };
  for (const name of SOURCES.split(" ")) visit(ROOT + name);
  return String(sum);
}

/**
 * Progress goes to standard error: standard output may be on its way into a kubeconfig.
 * @param {string} command
 * @param {string[]} args
 */
function run(command, args) {
  const { status, error } = spawnSync(command, args, { cwd: ROOT, stdio: ["ignore", 2, 2] });
  if (status !== 0) throw new Error(`${command} ${args.join(" ")} failed`, { cause: error });
}
