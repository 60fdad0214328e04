import { badRequest, tooLarge } from "../../../machinery/status.ts";

export const MAX_BODY_BYTES = 3 * 1024 * 1024;

const overLimit = (): Error => tooLarge(`limit is ${MAX_BODY_BYTES}`);

/** Read only once someone needs it, and kept for a replay. */
export class RequestBody {
  readonly #request: Request;
  #bytes: Promise<Uint8Array> | undefined;

  /** Told how long a body of unknown length turned out to be. */
  onMeasured: ((length: number) => void) | undefined;

  constructor(request: Request) {
    this.#request = request;
  }

  bytes(): Promise<Uint8Array> {
    this.#bytes ??= this.#read();
    return this.#bytes;
  }

  async #read(): Promise<Uint8Array> {
    const { headers, body } = this.#request;
    if (Number(headers.get("content-length")) > MAX_BODY_BYTES) throw overLimit();
    let length = 0;
    try {
      if (!body || headers.has("content-length")) return await this.#request.bytes();
      const chunks: Uint8Array[] = [];
      for await (const chunk of body) {
        length += chunk.length;
        if (length > MAX_BODY_BYTES) break;
        chunks.push(chunk);
      }
      this.onMeasured?.(length);
      if (length <= MAX_BODY_BYTES) return await new Blob(chunks).bytes();
    } catch {
      throw badRequest("the request's body ended early");
    }
    throw overLimit();
  }
}
