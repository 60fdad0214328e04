import type { CustomResourceDefinition, WebhookConversion } from "../../apis/generated/apiextensions.v1.ts";
import { apiVersionOf } from "../../machinery/object.ts";
import { type VersionStrategy, versionStrategy } from "./strategy.ts";

/** A CRD as functions. It belongs to no request, so it can be cached. */
export interface Compiled {
  /** Changes whenever the spec does. */
  readonly schemaVersion: string;
  readonly storageApiVersion: string;
  /** An export may drop a version before every consumer's objects have left it. They are converted unpruned. */
  readonly mayLackVersions?: boolean;
  readonly webhook: WebhookConversion | undefined;
  /** By apiVersion. Versions that are not served are here too, since objects may be stored in them. */
  readonly versions: ReadonlyMap<string, VersionStrategy>;
}

export function schemaVersionOf(uid: string, generation: number): string {
  return `${uid.slice(0, 8)}.${generation}`;
}

export function compile({ metadata, spec }: CustomResourceDefinition): Compiled {
  const versions = spec.versions ?? [];
  return {
    schemaVersion: schemaVersionOf(metadata.uid ?? "", Number(metadata.generation)),
    storageApiVersion: apiVersionOf(spec.group, versions.find(({ storage }) => storage)?.name ?? ""),
    webhook: spec.conversion?.webhook,
    versions: new Map(
      versions.map((version) => [apiVersionOf(spec.group, version.name), versionStrategy(spec, version)]),
    ),
  };
}
