// How an object lies in a store: JSON that starts with `metadata`, without kind, apiVersion or resourceVersion. Those
// are spliced in on the way out, so a body need not be parsed to be served, and a deletion can show its own revision.

import { parseJson, printJson } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { withMetadata } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { canonical } from "../../machinery/shape.ts";
import { splitKey } from "../../machinery/store/keys.ts";
import type { Entry, Stored } from "../../machinery/store/rpc.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { Unreadable, unlessUnreadable } from "./unreadable.ts";

const OPENING = '{"metadata":{';
const ENCRYPTED = "sealed ";

/** An object in its storage version, with its body as text. */
export type Encoded = { readonly object: KubeObject; readonly form: string; readonly body: string };

export function printBody({ kind: _kind, apiVersion: _apiVersion, metadata, ...content }: KubeObject): string {
  const rest = printJson(content);
  return `{"metadata":${printJson({ ...metadata, resourceVersion: undefined })}${rest === "{}" ? "}" : `,${rest.slice(1)}`}`;
}

/** An encoding is named by the apiVersion, followed by the schema version if the resource has one. */
export function apiVersionIn(form: string): string {
  return form.split(" ", 1)[0] ?? "";
}

export async function encrypted(
  cluster: Cluster,
  { form, body }: Omit<Stored, "revision">,
): Promise<Omit<Stored, "revision">> {
  return { form: ENCRYPTED + form, body: await cluster.encrypt(body) };
}

export function isEncrypted({ form }: Pick<Stored, "form">): boolean {
  return form.startsWith(ENCRYPTED);
}

export async function decrypted<T extends Stored & Partial<Entry>>(cluster: Cluster, stored: T): Promise<T> {
  if (!isEncrypted(stored)) return stored;
  const body = await cluster.decrypt(stored.body).catch((error: unknown) => {
    if (!(error instanceof Unreadable)) throw error;
    // A list that has begun to stream can only be cut off, so the log names the object too.
    const { key, revision } = stored;
    console.warn(
      JSON.stringify({ message: "an object cannot be read", tenant: cluster.tenant.metadata.name, key, revision }),
    );
    throw new Unreadable(key);
  });
  return { ...stored, form: stored.form.slice(ENCRYPTED.length), body };
}

/** For a deletion: an object that cannot be read stands as its name alone, and so without a UID. */
export async function deletable(cluster: Cluster, entry: Entry): Promise<Entry> {
  const plain = await decrypted(cluster, entry).catch(unlessUnreadable);
  if (plain) return plain;
  const { namespace, name } = splitKey(entry.key);
  const body = printJson({ metadata: { name, namespace: namespace || undefined } });
  return { ...entry, form: entry.form.slice(ENCRYPTED.length), body };
}

/** Turns one resource's objects into stored text and back. */
export class Codec {
  readonly #cluster: Cluster;
  readonly #resource: Resource;
  /** Bodies in this encoding are served as they are. */
  readonly #servedEncoding: string;
  /** The resource whose fields and configuration view describe the stored object. */
  readonly stored: Resource;

  constructor(cluster: Cluster, resource: Resource) {
    const { apiVersion, schemaVersion } = resource;
    this.#cluster = cluster;
    this.#resource = resource;
    this.#servedEncoding = schemaVersion ? `${apiVersion} ${schemaVersion}` : apiVersion;
    this.stored = resource.storedAs ?? resource;
  }

  async encode(served: KubeObject): Promise<Encoded> {
    const { conversion, apiVersion } = this.#resource;
    const storageApiVersion = conversion?.storageApiVersion ?? apiVersion;
    if (storageApiVersion === apiVersion)
      return { object: served, form: this.#servedEncoding, body: printBody(served) };
    const [converted = served] = (await conversion?.convert([served], storageApiVersion)) ?? [];
    const object = this.stored === this.#resource ? converted : this.stored.type.conform(converted);
    // No schema version: the storage version's schema has yet to default it.
    return { object, form: storageApiVersion, body: printBody(object) };
  }

  async encrypt({ form, body }: Encoded): Promise<{ form: string; body: string }> {
    return this.#resource.isEncrypted ? encrypted(this.#cluster, { form, body }) : { form, body };
  }

  /** The resourceVersion of a list or a bookmark. */
  versionAt(revision: number): string {
    return String(revision);
  }

  /** Converts in one batch, since a conversion may be a call to a webhook. */
  async decode(entries: readonly Stored[]): Promise<KubeObject[]> {
    const { kind, apiVersion, conversion } = this.#resource;
    const plain = await this.#decryptAll(entries);
    const objects = plain.map((entry) =>
      parseJson<KubeObject>(this.#splice(entry, `"kind":"${kind}","apiVersion":"${apiVersionIn(entry.form)}",`)),
    );
    if (plain.every(({ form }) => form === this.#servedEncoding)) return objects;
    const renewed = (all: KubeObject[], renew: (object: KubeObject) => KubeObject): KubeObject[] =>
      all.map((object, i) => (plain[i]?.form === this.#servedEncoding ? object : renew(object)));
    if (conversion?.revive) return conversion.convert(renewed(objects, conversion.revive), apiVersion);
    const converted = (await conversion?.convert(objects, apiVersion)) ?? objects;
    return renewed(converted, (object) => canonical(this.#resource, object));
  }

  async decodeOne(entry: Stored): Promise<KubeObject> {
    return (await this.decode([entry]))[0] as KubeObject;
  }

  /** An object that was just written, as a read would give it. */
  asRead(object: KubeObject, { form, body }: Encoded, revision: number): KubeObject | Promise<KubeObject> {
    const isAsSent = form === this.#servedEncoding;
    return isAsSent
      ? withMetadata(object, { resourceVersion: String(revision) })
      : this.decodeOne({ form, body, revision });
  }

  /** The objects as JSON. Items of a built-in list have no kind or apiVersion. */
  async print(entries: readonly Stored[], isTyped: boolean): Promise<string[]> {
    const { kind, apiVersion } = this.#resource;
    const plain = await this.#decryptAll(entries);
    if (plain.every(({ form }) => form === this.#servedEncoding)) {
      const type = isTyped ? `"kind":"${kind}","apiVersion":"${apiVersion}",` : "";
      return plain.map((entry) => this.#splice(entry, type));
    }
    const objects = await this.decode(plain);
    return objects.map((object) => printJson(isTyped ? object : { ...object, kind: undefined, apiVersion: undefined }));
  }

  #decryptAll(entries: readonly Stored[]): readonly Stored[] | Promise<Stored[]> {
    return entries.some(isEncrypted) ? Promise.all(entries.map((entry) => decrypted(this.#cluster, entry))) : entries;
  }

  #splice({ revision, resourceVersion, body }: Stored & { resourceVersion?: string }, type: string): string {
    return `{${type}"metadata":{"resourceVersion":"${resourceVersion ?? revision}",${body.slice(OPENING.length)}`;
  }
}
