import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import * as v from "valibot";
import { messageOf } from "../../machinery/text.ts";
import { type Context, type Exec, KubeconfigError } from "./kubeconfig.ts";
import { readText } from "./text-file.ts";

export type Credential = { token?: string; cert?: string; key?: string; expiresAt?: number };

/** Projected tokens are rotated on disk. */
const TOKEN_FILE_LIFETIME_MS = 60_000;

const execCredential = v.object({
  status: v.object({
    token: v.optional(v.string()),
    clientCertificateData: v.optional(v.string()),
    clientKeyData: v.optional(v.string()),
    expirationTimestamp: v.nullish(v.string()),
  }),
});

/** Inline data wins over a file. */
export function pem(data: string | null | undefined, path: string | null | undefined): string | undefined {
  if (data) return Buffer.from(data, "base64").toString();
  return path ? readText(path) : undefined;
}

function execInfo({ apiVersion, provideClusterInfo }: Exec, { cluster }: Context, interactive: boolean): string {
  const { "certificate-authority": path, "certificate-authority-data": data, ...rest } = cluster;
  const ca = pem(data, path);
  const shown = { ...rest, "certificate-authority-data": ca && Buffer.from(ca).toString("base64") };
  const spec = { interactive, cluster: provideClusterInfo ? shown : undefined };
  return JSON.stringify({ apiVersion, kind: "ExecCredential", spec });
}

async function runPlugin(exec: Exec, context: Context): Promise<Credential> {
  const failure = (why: string): Error => new KubeconfigError(`credential plugin ${exec.command} ${why}`.trim());
  const interactive = exec.interactiveMode !== "Never" && process.stdin.isTTY === true;
  if (exec.interactiveMode === "Always" && !interactive) throw failure("needs a terminal");
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: execInfo(exec, context, interactive),
  };
  const child = spawn(exec.command, exec.args ?? [], {
    env,
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, "close")]).catch((error) => {
    throw failure(`did not start: ${messageOf(error)}\n${exec.installHint ?? ""}`);
  });
  if (code !== 0) throw failure(`failed with exit code ${code}`);

  const answer = v.safeParse(v.pipe(v.string(), v.parseJson(), execCredential), output);
  if (!answer.success) throw failure("did not print an ExecCredential");
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = answer.output.status;
  if (!token && !(cert && key)) throw failure("gave neither a token nor a certificate with its key");
  return { token, cert, key, expiresAt: expirationTimestamp ? Date.parse(expirationTimestamp) : undefined };
}

async function obtain(context: Context): Promise<Credential> {
  const { user } = context;
  const cert = pem(user["client-certificate-data"], user["client-certificate"]);
  const key = pem(user["client-key-data"], user["client-key"]);
  if (user.tokenFile) {
    const token = readText(user.tokenFile).trim();
    if (!token) throw new KubeconfigError(`the token file ${user.tokenFile} is empty`);
    return { token, cert, key, expiresAt: Date.now() + TOKEN_FILE_LIFETIME_MS };
  }
  if (user.exec && !user.token && !cert) return runPlugin(user.exec, context);
  return { token: user.token ?? undefined, cert, key };
}

/** A context's credential, kept until it expires or is refused. Concurrent requests share one run of a plugin. */
export class Credentials {
  readonly #context: Context;
  #held: Credential | undefined;
  #pending: Promise<Credential> | undefined;

  constructor(context: Context) {
    this.#context = context;
  }

  async current(): Promise<Credential> {
    if (this.#held && Date.now() < (this.#held.expiresAt ?? Number.POSITIVE_INFINITY)) return this.#held;
    this.#pending ??= obtain(this.#context).finally(() => {
      this.#pending = undefined;
    });
    this.#held = await this.#pending;
    return this.#held;
  }

  forget(): void {
    this.#held = undefined;
  }
}
