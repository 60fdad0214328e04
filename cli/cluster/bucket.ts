import { AwsClient } from "aws4fetch";
import { messageOf } from "../../machinery/text.ts";
import { Problem } from "../doctor/problem.ts";
import type { BucketLocation } from "./location.ts";

export type Stored = { readonly text: string; readonly etag: string };

/** A write goes ahead only if the object is absent, or still has this entity tag. */
export type Condition = "absent" | { readonly etag: string };

type Reply = Stored & { readonly status: number; readonly code: string };

/** Beside workerd's own folders under the prefix. */
const FOLDER = "edgeplane";
/** A SeaweedFS that has just started holds its first write for some 20 seconds. */
const TIMEOUT_MS = 30_000;
const RETRIES = 2;

export const NO_CONDITIONAL_WRITES = new Problem(
  "the object store does not honour conditional writes (If-None-Match and If-Match), so two instances could overwrite each other",
  "use a store that does, such as Amazon S3, R2 or a current SeaweedFS or MinIO",
);

/** The launcher's own few objects in the cluster's bucket. Every failure is a `Problem`. */
export class Bucket {
  readonly location: BucketLocation;
  readonly #client: AwsClient;
  readonly #base: string;
  readonly #folder: string;
  readonly #timeoutMs: number;

  constructor(location: BucketLocation, timeoutMs = TIMEOUT_MS) {
    const { name, prefix, endpoint, isVirtualHosted } = location;
    this.location = location;
    this.#client = new AwsClient({ ...location, service: "s3", retries: RETRIES });
    this.#base = isVirtualHosted
      ? endpoint.replace(`//${name}.`, "//").replace("//", `//${name}.`)
      : `${endpoint}/${name}`;
    this.#folder = prefix ? `${prefix}/${FOLDER}/` : `${FOLDER}/`;
    this.#timeoutMs = timeoutMs;
  }

  async get(key: string): Promise<Stored | undefined> {
    const reply = await this.#send("GET", this.#folder + key);
    return reply.code === "NoSuchKey" ? undefined : this.#accepted(reply);
  }

  /** Returns the new entity tag, or nothing if the condition did not hold. */
  async put(key: string, body: string, condition?: Condition): Promise<string | undefined> {
    const headers: Record<string, string> | undefined =
      condition && (condition === "absent" ? { "if-none-match": "*" } : { "if-match": condition.etag });
    const reply = await this.#send("PUT", this.#folder + key, { headers, body });
    if (condition && reply.status === 501) throw NO_CONDITIONAL_WRITES;
    // Amazon answers 409 to the loser of two writes that overlap.
    return condition && [409, 412].includes(reply.status) ? undefined : this.#accepted(reply).etag;
  }

  async delete(key: string): Promise<void> {
    this.#accepted(await this.#send("DELETE", this.#folder + key));
  }

  /** The first thousand keys in a folder. */
  async list(folder: string): Promise<string[]> {
    const query = `?list-type=2&prefix=${encodeURIComponent(`${this.#folder}${folder}/`)}`;
    const { text } = this.#accepted(await this.#send("GET", query));
    return [...text.matchAll(/<Key>([^<]*)<\/Key>/g)].map(([, key = ""]) => key.slice(this.#folder.length));
  }

  async #send(method: string, path: string, init?: RequestInit): Promise<Reply> {
    const signal = AbortSignal.timeout(this.#timeoutMs);
    try {
      const response = await this.#client.fetch(`${this.#base}/${path}`, {
        ...init,
        method,
        signal,
        redirect: "manual",
      });
      const text = await response.text();
      const code = response.ok ? "" : (/<Code>(\w+)<\/Code>/.exec(text)?.[1] ?? `status ${response.status}`);
      return { status: response.status, code, text, etag: response.headers.get("etag") ?? "" };
    } catch (error) {
      const cause = signal.aborted ? "no answer came in time" : messageOf((error as Error).cause ?? error);
      throw new Problem(
        `cannot reach the object store at ${this.location.endpoint} (${cause})`,
        "check AWS_ENDPOINT_URL, and that the store is running",
      );
    }
  }

  #accepted(reply: Reply): Reply {
    const { status, code } = reply;
    const { name, endpoint } = this.location;
    if (!code) return reply;
    if (code === "NoSuchBucket")
      throw new Problem(`the bucket ${name} does not exist at ${endpoint}`, "create it, or correct --bucket");
    if (code === "RequestTimeTooSkewed")
      throw new Problem(
        "this machine's clock differs from the object store's",
        "set the clock, and keep it set with NTP",
      );
    if (status === 401 || status === 403)
      throw new Problem(
        `the object store refuses the keys (${code})`,
        `check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and that they may read, write, list and delete in ${name}`,
      );
    throw new Problem(
      `the object store at ${endpoint} answered with ${code}`,
      status >= 500 ? "read the object store's log" : "check AWS_ENDPOINT_URL and AWS_REGION",
    );
  }
}
