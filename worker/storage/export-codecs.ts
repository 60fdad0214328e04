// How objects look through an export's URL.

import { CLUSTER_ANNOTATION } from "../../apis/kcp/types.ts";
import { printJson } from "../../machinery/json.ts";
import { type KubeObject, withMetadata } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { copyVersion } from "../../machinery/store/copies.ts";
import type { Revision, Stored } from "../../machinery/store/rpc.ts";
import type { Call } from "../contracts/call.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { Codec, type Encoded } from "./codec.ts";

/** Whatever a consumer wrote under this annotation is replaced, so none can pass for another. */
export function withTenantName(object: KubeObject, tenant: string): KubeObject {
  return withMetadata(object, { annotations: { ...object.metadata.annotations, [CLUSTER_ANNOTATION]: tenant } });
}

export function withoutTenantName(object: KubeObject): KubeObject {
  const { [CLUSTER_ANNOTATION]: _tenant, ...rest } = object.metadata.annotations ?? {};
  return withMetadata(object, { annotations: Object.keys(rest).length ? rest : undefined });
}

/** A copy's encoding is that of its original, and then the original's revision. */
export function copyEncoding(form: string, original: Revision): string {
  return `${form}@${original}`;
}

function withCopyVersion(stored: Stored): Stored & { resourceVersion?: string } {
  const [form = "", original] = stored.form.split("@");
  return original ? { ...stored, form, resourceVersion: copyVersion(stored.revision, original) } : stored;
}

/** Below `clusters/*`. A copy names its tenant already. */
class CopyCodec extends Codec {
  override versionAt(revision: Revision): string {
    return copyVersion(revision);
  }

  override decode(entries: readonly Stored[]): Promise<KubeObject[]> {
    return super.decode(entries.map(withCopyVersion));
  }

  override print(entries: readonly Stored[], isTyped: boolean): Promise<string[]> {
    return super.print(entries.map(withCopyVersion), isTyped);
  }
}

/** Below a consumer's name. The annotation is shown and never stored, so a provider can write back what it has read. */
class ConsumerCodec extends Codec {
  readonly #resource: Resource;
  readonly #tenant: string;

  constructor(cluster: Cluster, resource: Resource) {
    super(cluster, resource);
    this.#resource = resource;
    this.#tenant = cluster.tenant.metadata.name ?? "";
  }

  override encode(served: KubeObject): Promise<Encoded> {
    return super.encode(withoutTenantName(served));
  }

  override async decode(entries: readonly Stored[]): Promise<KubeObject[]> {
    return (await super.decode(entries)).map((object) => this.#named(object));
  }

  override async asRead(object: KubeObject, encoded: Encoded, revision: Revision): Promise<KubeObject> {
    return this.#named(await super.asRead(object, encoded, revision));
  }

  override async print(entries: readonly Stored[], isTyped: boolean): Promise<string[]> {
    const objects = await this.decode(entries);
    return objects.map((object) => printJson(isTyped ? object : { ...object, kind: undefined, apiVersion: undefined }));
  }

  #named(object: KubeObject): KubeObject {
    return this.#resource.type.conform(withTenantName(object, this.#tenant));
  }
}

export function codecFor({ cluster, viaExport }: Call, resource: Resource): Codec {
  if (resource.copies) return new CopyCodec(cluster, resource);
  return viaExport?.provider ? new ConsumerCodec(cluster, resource) : new Codec(cluster, resource);
}
