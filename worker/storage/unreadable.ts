import { qualified } from "../../machinery/object.ts";
import { detailsOf, expired, StatusError } from "../../machinery/status.ts";
import { type Key, splitKey } from "../../machinery/store/keys.ts";

/** No secret of the server decrypts a stored object. */
export class Unreadable extends StatusError {
  constructor(key?: Key) {
    const { namespace, name, ...resource } = splitKey(key ?? "");
    const place = namespace && ` in the namespace ${JSON.stringify(namespace)}`;
    const subject = key
      ? `${qualified(resource.plural, resource.group)} ${JSON.stringify(name)}${place}`
      : "a stored object";
    super(
      500,
      "StorageReadError",
      `${subject} cannot be read: it is damaged, or was encrypted under a secret that the server does not have. Delete it, or restore the tenant from a backup`,
      detailsOf(resource, name),
    );
  }
}

/** For `.catch` in a watch. A list gets the client past a change that cannot be read, or else names the object. */
export function asExpired(error: unknown): never {
  throw error instanceof Unreadable ? expired("too old resource version: a change since then cannot be read") : error;
}

/** For `.catch`, where an object that cannot be read is passed over. */
export function unlessUnreadable(error: unknown): undefined {
  if (!(error instanceof Unreadable)) throw error;
}
