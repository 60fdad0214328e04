/** Where a cluster keeps its data, and the keys to it. */
export interface BucketLocation {
  /** `s3://BUCKET/PREFIX`, without a slash at the end. */
  readonly url: string;
  readonly name: string;
  readonly prefix: string;
  readonly endpoint: string;
  readonly region: string;
  readonly isVirtualHosted: boolean;
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken: string | undefined;
}

const BUCKET_URL = /^s3:\/\/(?<name>[a-z\d][a-z\d.-]{1,62})(?<path>(?:\/[\w-][\w.-]*)*)\/?$/;

/**
 * Reads the variables that workerd reads. The endpoint and the keys have no defaults: without them, workerd would look for
 * a cloud's credential service. Throws with one line for each fault.
 */
export function locateBucket(url: string, env: NodeJS.ProcessEnv): BucketLocation {
  const variable = (name: string): string => env[name]?.trim() ?? "";
  const { name = "", path = "" } = BUCKET_URL.exec(url)?.groups ?? {};
  const endpoint = (variable("AWS_ENDPOINT_URL_S3") || variable("AWS_ENDPOINT_URL")).replace(/\/+$/, "");
  const faults = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
    .filter((key) => !variable(key))
    .map((key) => `${key} is not set: export the keys of a user who may read, write, list and delete in the bucket`);
  if (!/^https?:\/\/[^@?#]+$/.test(endpoint) || !URL.canParse(endpoint))
    faults.unshift("AWS_ENDPOINT_URL must be the URL of the object store, such as https://s3.eu-west-1.amazonaws.com");
  if (!name)
    faults.unshift(
      `${JSON.stringify(url)} is not s3://BUCKET/PREFIX, with a bucket in lower case, and a prefix of letters, digits, dots, hyphens and slashes`,
    );
  if (faults.length > 0) throw new Error(faults.join("\n"));
  return {
    url: `s3://${name}${path}`,
    name,
    prefix: path.slice(1),
    endpoint,
    region: variable("AWS_REGION") || "us-east-1",
    isVirtualHosted: /^(true|1|yes|y|on)$/i.test(variable("AWS_VIRTUAL_HOSTED_STYLE_REQUEST")),
    accessKeyId: variable("AWS_ACCESS_KEY_ID"),
    secretAccessKey: variable("AWS_SECRET_ACCESS_KEY"),
    sessionToken: variable("AWS_SESSION_TOKEN") || undefined,
  };
}
