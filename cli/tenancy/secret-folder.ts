import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Context, loadContext } from "../../client/node/index.ts";
import { ROOT_TENANT, signRootToken, TEN_YEARS_SECONDS } from "../../machinery/root-token.ts";
import { hasReason } from "../../machinery/status.ts";
import { messageOf } from "../../machinery/text.ts";
import { idOfSecret, type SecretId } from "../../machinery/trust.ts";
import { writePrivate } from "../serve/files.ts";
import { secretsDirOf, secretsOfRotations } from "../serve/rotation.ts";
import { administratorToken, clientOf } from "./root.ts";

type Root = Context & { readonly token: string };

/** The secrets in the data folder of a server that runs on one machine. */
export class SecretFolder {
  readonly #dataDir: string;

  constructor(dataDir: string) {
    if (!["secret", "kubeconfig"].every((name) => existsSync(join(dataDir, name))))
      throw new Error(`${dataDir} is not the data folder of a server that runs on one machine: it has no secret`);
    this.#dataDir = dataDir;
  }

  /** It does not depend on the kubeconfig's token, which may have been revoked. */
  async root(): Promise<Root> {
    for (const secret of this.#secrets()) {
      const root = await this.#rootBy(secret);
      try {
        await clientOf(root).request("/api");
        return root;
      } catch (error) {
        if (!hasReason(error, "Unauthorized")) throw error;
      }
    }
    throw new Error(`the server accepts none of the secrets in ${this.#dataDir}`);
  }

  /** Makes a secret for the server to switch to. */
  async add(): Promise<SecretId> {
    await this.#keep(this.#read("secret"));
    return this.#keep(randomBytes(32).toString("base64url"));
  }

  /** Follows the server to its current secret: in the kubeconfig's tokens, and last in the file `secret`. */
  async follow(current: SecretId): Promise<void> {
    const secrets = this.#secrets();
    const index = (await Promise.all(secrets.map(idOfSecret))).indexOf(current);
    const secret = secrets[index];
    if (!secret) throw new Error(`the server's current secret is not in ${this.#dataDir}: put it in the file secret`);
    if (index === 0) return;
    const root = await this.#rootBy(secret);
    const admin = await administratorToken(root, "default", TEN_YEARS_SECONDS).catch((error: unknown) =>
      console.error(`warning: the kubeconfig gets no new token for the tenant default: ${messageOf(error)}`),
    );
    const former = {
      root: this.#context(ROOT_TENANT).user.token ?? "",
      default: this.#context("default").user.token ?? "",
    };
    const tokens = { root: root.token, default: admin ?? former.default };
    const kubeconfig = this.#read("kubeconfig")
      .replace(former.root, tokens.root)
      .replace(former.default, tokens.default);
    this.#write("tokens.json", JSON.stringify(tokens));
    this.#write("kubeconfig", `${kubeconfig}\n`);
    this.#write("secret", secret);
  }

  erase(ids: readonly SecretId[]): void {
    // They come from the server, and become names of files.
    for (const id of ids.filter((one) => /^[\da-f]+$/.test(one)))
      rmSync(join(secretsDirOf(this.#dataDir), id), { force: true });
  }

  #secrets(): string[] {
    return [this.#read("secret"), ...secretsOfRotations(this.#dataDir)];
  }

  #context(context: string): Context {
    return loadContext({ kubeconfig: join(this.#dataDir, "kubeconfig"), context });
  }

  async #rootBy(secret: string): Promise<Root> {
    const token = await signRootToken(secret, Date.now());
    return { name: ROOT_TENANT, cluster: this.#context(ROOT_TENANT).cluster, user: { token }, token };
  }

  async #keep(secret: string): Promise<SecretId> {
    const id = await idOfSecret(secret);
    writePrivate(join(secretsDirOf(this.#dataDir), id), secret);
    return id;
  }

  #read(name: string): string {
    return readFileSync(join(this.#dataDir, name), "utf8").trim();
  }

  #write(name: string, text: string): void {
    writePrivate(join(this.#dataDir, name), text);
  }
}
