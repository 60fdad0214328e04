import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Context, loadContext } from "../../client/node/index.ts";
import { ROOT_TENANT, signRootToken, TEN_YEARS_SECONDS } from "../../machinery/root-token.ts";
import { ignoreNotFound } from "../../machinery/status.ts";
import { idOfSecret, type SecretId } from "../../machinery/trust.ts";
import { writePrivate } from "../serve/files.ts";
import { administratorToken } from "./root.ts";

/**
 * The secrets in the data folder of a server that runs on one machine. The file `secret` is always one that the server
 * trusts. The folder `secrets` has all that it may need, and it reads them from there without a restart.
 */
export class SecretFolder {
  readonly #dataDir: string;

  constructor(dataDir: string) {
    if (!["secret", "kubeconfig"].every((name) => existsSync(join(dataDir, name))))
      throw new Error(`${dataDir} is not the data folder of a server that runs on one machine: it has no secret`);
    this.#dataDir = dataDir;
  }

  /** It does not depend on the kubeconfig's token, which may have been revoked. */
  async root(): Promise<Context & { token: string }> {
    const { cluster } = loadContext({ kubeconfig: join(this.#dataDir, "kubeconfig"), context: ROOT_TENANT });
    const token = await signRootToken(this.#read("secret"), Date.now());
    return { name: ROOT_TENANT, cluster, user: { token }, token };
  }

  /** Makes a secret for the server to switch to. */
  async add(): Promise<SecretId> {
    await this.#keep(this.#read("secret"));
    return this.#keep(randomBytes(32).toString("base64url"));
  }

  /** Follows the server to its current secret: in the file `secret`, and in the tokens of the kubeconfig. */
  async follow(current: SecretId): Promise<void> {
    if ((await idOfSecret(this.#read("secret"))) === current) return;
    this.#write("secret", this.#read("secrets", current));
    const root = await this.root();
    const kept: Record<"root" | "default", string> = JSON.parse(this.#read("tokens.json"));
    const admin = await administratorToken(root, "default", TEN_YEARS_SECONDS).catch(ignoreNotFound);
    const tokens = { root: root.token, default: admin ?? kept.default };
    const kubeconfig = this.#read("kubeconfig").replace(kept.root, tokens.root).replace(kept.default, tokens.default);
    this.#write("tokens.json", JSON.stringify(tokens));
    this.#write("kubeconfig", `${kubeconfig}\n`);
  }

  erase(ids: readonly SecretId[]): void {
    const folder = join(this.#dataDir, "secrets");
    for (const name of readdirSync(folder)) if (ids.includes(name)) rmSync(join(folder, name));
  }

  async #keep(secret: string): Promise<SecretId> {
    const id = await idOfSecret(secret);
    this.#write(join("secrets", id), secret);
    return id;
  }

  #read(...path: string[]): string {
    return readFileSync(join(this.#dataDir, ...path), "utf8").trim();
  }

  #write(path: string, text: string): void {
    writePrivate(join(this.#dataDir, path), text);
  }
}
