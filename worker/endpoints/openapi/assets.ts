import type { Descriptions } from "./asset-names.ts";
import { BUILD_ID_ASSET, DESCRIPTIONS_ASSET } from "./asset-names.ts";

type Files = { fetch(url: string): Promise<Response> };

/** Reads the static files that the build leaves for OpenAPI. */
export class OpenApiAssets {
  readonly #files: Files;
  #buildId: string | undefined;

  constructor(files: Files) {
    this.#files = files;
  }

  async buildId(): Promise<string> {
    this.#buildId ??= await this.#read(BUILD_ID_ASSET);
    return this.#buildId;
  }

  async descriptions(): Promise<Descriptions> {
    return JSON.parse(await this.#read(DESCRIPTIONS_ASSET));
  }

  async #read(name: string): Promise<string> {
    const response = await this.#files.fetch(`https://assets/${name}`);
    if (!response.ok) throw new Error(`the build's static file ${name} is missing`);
    return response.text();
  }
}
