// Objects, as the server reads them for its own use.

import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { notFound } from "../../machinery/status.ts";
import type { Call } from "../contracts/call.ts";
import { listRange } from "./list.ts";
import { rangeOf, type Selectors } from "./range.ts";
import { Storage } from "./storage.ts";

/** All at once, so only for where a namespace has few. */
export async function listObjects<T extends KubeObject>(
  call: Call,
  resource: Resource<T>,
  namespace = "",
  selectors: Selectors = {},
): Promise<T[]> {
  const storage = await Storage.open(call, resource);
  const objects: KubeObject[] = [];
  for await (const entries of (await listRange(storage, rangeOf(resource, namespace, selectors), {})).batches()) {
    objects.push(...(await storage.codec.decode(entries)));
  }
  return objects as T[];
}

export async function getObject<T extends KubeObject>(
  call: Call,
  resource: Resource<T>,
  namespace: string,
  name: string,
): Promise<T | undefined> {
  return (await (await Storage.open(call, resource)).read(namespace, name))?.object;
}

export async function getExisting<T extends KubeObject>(
  call: Call,
  resource: Resource<T>,
  namespace: string,
  name: string,
): Promise<T> {
  const object = await getObject(call, resource, namespace, name);
  if (!object) throw notFound(resource, name);
  return object;
}
