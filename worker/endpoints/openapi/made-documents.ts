import { SharedValues } from "../../platform/shares/shared-values.ts";
import { stillHolding } from "../../storage/configuration-scope.ts";
import type { ApiCall } from "../request/call.ts";
import type { Outflow } from "../response/outflow.ts";
import { pacedBody } from "../response/paced.ts";

/** Makes a document from its beginning. */
export type Printing = () => AsyncIterable<Uint8Array>;

/** A document in pieces that are each compressed by themselves. One that is too large to keep has none. */
type Made = { readonly pieces?: readonly Uint8Array[] };

const CACHE_BYTES = 6 * 1024 * 1024;
const MAX_DOCUMENT_BYTES = CACHE_BYTES / 2;
const PIECE_BYTES = 512 * 1024;
/** The descriptions of the built-in kinds, their schemas, and one CRD. */
const MAKING_ROOM = 12 * 1024 * 1024;
const BYTES_PER_MICROSECOND = { made: 20, inflated: 400 };

function through(stream: TransformStream, chunks: Uint8Array[]): Promise<Uint8Array> {
  return new Response(new Blob(chunks).stream().pipeThrough(stream)).bytes();
}

async function* piecesOf({ cluster: { share } }: ApiCall, print: Printing): AsyncGenerator<Uint8Array[]> {
  let chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of print()) {
    share.charge(chunk.length / BYTES_PER_MICROSECOND.made);
    chunks.push(chunk);
    length += chunk.length;
    if (length >= PIECE_BYTES) {
      yield chunks;
      [chunks, length] = [[], 0];
    }
    await share.turn();
  }
  yield chunks;
}

/** Keeps the OpenAPI documents that were last made, which compress to a twentieth. */
export class MadeDocuments {
  readonly #made = new SharedValues<Made>(CACHE_BYTES, ({ pieces = [] }) =>
    pieces.reduce((sum, { length }) => sum + length, 0),
  );

  /** `version` changes whenever the document does. */
  async bodyOf(call: ApiCall, version: string, print: Printing): Promise<BodyInit> {
    const { address, share } = call.cluster;
    const key = `${address.id} ${call.info.url.pathname} ${version}`;
    if (!this.#made.peek(key)) await call.memory?.hold(share, MAKING_ROOM);
    const { pieces } = await this.#made.get(key, () => this.#make(call, print));
    if (pieces) return pacedBody(call, (outflow) => sendKept(call, outflow, pieces));
    return pacedBody(call, (outflow) => stillHolding(sendAfresh(call, outflow, print)));
  }

  async #make(call: ApiCall, print: Printing): Promise<Made> {
    const pieces: Uint8Array[] = [];
    let length = 0;
    for await (const chunks of piecesOf(call, print)) {
      const piece = await through(new CompressionStream("deflate-raw"), chunks);
      pieces.push(piece);
      length += piece.length;
      if (length > MAX_DOCUMENT_BYTES) return {};
    }
    return { pieces };
  }
}

async function sendKept({ cluster }: ApiCall, outflow: Outflow, pieces: readonly Uint8Array[]): Promise<void> {
  for (const piece of pieces) {
    const make = async (): Promise<Uint8Array> => {
      const bytes = await through(new DecompressionStream("deflate-raw"), [piece]);
      cluster.share.charge(bytes.length / BYTES_PER_MICROSECOND.inflated);
      return bytes;
    };
    await outflow.send({ room: 4 * PIECE_BYTES, make, remake: make });
  }
}

async function sendAfresh(call: ApiCall, outflow: Outflow, print: Printing): Promise<void> {
  using _room = await call.cluster.share.objects.hold(MAKING_ROOM);
  for await (const chunks of piecesOf(call, print)) await outflow.sendMade(await new Blob(chunks).bytes(), { room: 0 });
}
