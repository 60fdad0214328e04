import { StatusError } from "../../machinery/status.ts";
import { idOfSecret, type SecretId, type Trust, WRONG_SECRET } from "../../machinery/trust.ts";
import { type Env, MIN_SECRET_LENGTH, secretOf } from "./env.ts";

export function wrongSecret(why: string): StatusError {
  return new StatusError(503, WRONG_SECRET, `the server has the wrong secret: ${why}`);
}

export function lacksSecret(id: SecretId): StatusError {
  return wrongSecret(
    `its data needs the one whose id is ${id}. Put that secret back, as EDGEPLANE_SECRET or as the file "secret" in the data folder`,
  );
}

/** Each file is named by its secret's id. */
async function readFolder(folder: Fetcher): Promise<string[]> {
  const files = await (await folder.fetch("http://secrets/")).json<{ name: string }[]>();
  const whole = files.filter(({ name }) => /^[\da-f]+$/.test(name));
  const answers = await Promise.all(whole.map(({ name }) => folder.fetch(`http://secrets/${name}`)));
  return Promise.all(answers.filter(({ ok }) => ok).map(async (answer) => (await answer.text()).trim()));
}

/** The secrets that the operator has given this server, and the latest word that it has on which of them count. */
export class ServerSecrets {
  readonly #env: Env;
  readonly #given: string;
  readonly #byId = new Map<SecretId, string>();
  #trust: Trust | undefined;

  constructor(env: Env) {
    this.#given = secretOf(env);
    this.#env = env;
  }

  /** Whether they have been found to fit the stored data. */
  get areChecked(): boolean {
    return this.#trust !== undefined;
  }

  /** The later of what a store says and what this server knew. */
  latest(stored: Trust | undefined): Trust {
    if (stored && stored.version > (this.#trust?.version ?? -1)) this.#trust = stored;
    if (!this.#trust) throw new Error("the server's secret has not been checked");
    return this.#trust;
  }

  /** Reads them afresh. That of EDGEPLANE_SECRET comes first. */
  async load(): Promise<[SecretId, ...SecretId[]]> {
    const { EDGEPLANE_NEXT_SECRET: next, SECRET_FILES: folder } = this.#env;
    const others = [...(next ? [next] : []), ...(folder ? await readFolder(folder) : [])];
    const usable = others.filter(({ length }) => length >= MIN_SECRET_LENGTH);
    return [await this.#add(this.#given), ...(await Promise.all(usable.map((other) => this.#add(other))))];
  }

  async get(id: SecretId): Promise<string> {
    if (!this.#byId.has(id)) await this.load();
    const secret = this.#byId.get(id);
    if (!secret) throw lacksSecret(id);
    return secret;
  }

  /** Of those that have been loaded. */
  ids(): SecretId[] {
    return [...this.#byId.keys()];
  }

  async #add(secret: string): Promise<SecretId> {
    const id = await idOfSecret(secret);
    this.#byId.set(id, secret);
    return id;
  }
}
