import { own } from "../../../machinery/json.ts";
import type { Volume } from "../../generated/core.v1.ts";
import { claimSpecWarnings } from "../storage/claim-spec.ts";

const RETIRED_SOURCES: Readonly<Record<string, string>> = {
  photonPersistentDisk: "deprecated in v1.11, non-functional in v1.16+",
  gitRepo: "deprecated in v1.11, and disabled by default in v1.33+",
  scaleIO: "deprecated in v1.16, non-functional in v1.22+",
  flocker: "deprecated in v1.22, non-functional in v1.25+",
  storageos: "deprecated in v1.22, non-functional in v1.25+",
  quobyte: "deprecated in v1.22, non-functional in v1.25+",
  glusterfs: "deprecated in v1.25, non-functional in v1.26+",
  cephfs: "deprecated in v1.28, non-functional in v1.31+",
  rbd: "deprecated in v1.28, non-functional in v1.31+",
};

type Files = { items?: { path: string }[] } | undefined;

function pathsOf(...sources: Files[]): string[] {
  return sources.flatMap((source) => source?.items?.map(({ path }) => path) ?? []);
}

/** A file cannot be written twice, nor be another's folder. In sorted order a folder comes just before its contents. */
function* overlapWarnings(paths: readonly string[], volume: string): Iterable<string> {
  let folder: string | undefined;
  for (const path of paths.map((path) => (path.endsWith("/") ? path : `${path}/`)).sort()) {
    if (folder === undefined || !path.startsWith(folder)) folder = path;
    else yield `volume ${volume}: overlapping paths: "${folder.slice(0, -1)}" with "${path.slice(0, -1)}"`;
  }
}

export function* retiredSourceWarnings(sources: object, field: string): Iterable<string> {
  for (const [source, value] of Object.entries(sources)) {
    const notice = value && own(RETIRED_SOURCES, source);
    if (notice) yield `${field}.${source}: ${notice}`;
  }
}

export function* volumeWarnings(volume: Volume, field: string): Iterable<string> {
  const { name, configMap, secret, downwardAPI, projected, ephemeral } = volume;
  yield* retiredSourceWarnings(volume, field);
  const claim = ephemeral?.volumeClaimTemplate;
  if (claim) yield* claimSpecWarnings(claim.spec, `${field}.ephemeral.volumeClaimTemplate.spec`);

  const sources = projected?.sources ?? [];
  if (sources.some((source) => !Object.values(source).some(Boolean)))
    yield `volume "${name}" (Projected) has no sources provided`;
  const projectedPaths = sources.flatMap(({ serviceAccountToken: token, ...source }) =>
    token ? [token.path] : pathsOf(source.configMap, source.secret, source.downwardAPI),
  );
  yield* overlapWarnings([...pathsOf(configMap, secret, downwardAPI), ...projectedPaths], `"${name}"`);
}
