import type { KubeObject } from "../../../machinery/object.ts";

const ABBREVIATIONS = { ReadWriteOnce: "RWO", ReadOnlyMany: "ROX", ReadWriteMany: "RWX", ReadWriteOncePod: "RWOP" };

export function abbreviatedModes(modes: readonly string[] = []): string {
  return Object.entries(ABBREVIATIONS)
    .flatMap(([mode, short]) => (modes.includes(mode) ? short : []))
    .join();
}

export function shownPhase({ metadata, status }: KubeObject & { status: { phase?: string } }): string {
  return metadata.deletionTimestamp ? "Terminating" : (status.phase ?? "");
}
