import { base64url } from "jose";
import { NetworkError } from "../errors.ts";
import { deferred } from "../timing.ts";
import type { RequestOptions, Socket, Transport } from "../transport.ts";

const TOKEN_PROTOCOL = "base64url.bearer.authorization.k8s.io.";
/** The server wants one protocol besides the token's, to echo in its place. */
const COMPANION_PROTOCOL = "base64.binary.k8s.io";
/** Sockets have no back pressure. A reader this far behind hangs up, and later resumes from where it got to. */
const MAX_BUFFERED_CHARACTERS = 16 * 1024 * 1024;
const CLEAN_CLOSES = [1000, 1005];

/** A socket's messages, held until they are read. */
class Inbox {
  readonly opened = deferred<boolean>();
  readonly #socket: Socket;
  #messages: string[] = [];
  #characters = 0;
  #closeCode: number | undefined;
  #wake: (() => void) | undefined;

  constructor(socket: Socket, signal: AbortSignal) {
    this.#socket = socket;
    socket.addEventListener("open", () => this.opened.resolve(true));
    socket.addEventListener("message", ({ data }) => this.#receive(String(data)));
    socket.addEventListener("error", () => this.#end(1006));
    socket.addEventListener("close", ({ code }) => this.#end(code));
    signal.addEventListener("abort", () => this.#hangUp());
    if (signal.aborted) this.#hangUp();
  }

  async *read(server: string): AsyncGenerator<string> {
    while (this.#messages.length || this.#closeCode === undefined) {
      if (!this.#messages.length) await new Promise<void>((resolve) => (this.#wake = resolve));
      this.#characters = 0;
      yield* this.#messages.splice(0);
    }
    if (!CLEAN_CLOSES.includes(this.#closeCode))
      throw new NetworkError(server, `the WebSocket closed with code ${this.#closeCode}`);
  }

  #receive(message: string): void {
    if (this.#closeCode !== undefined) return;
    this.#messages.push(message);
    this.#characters += message.length;
    if (this.#characters > MAX_BUFFERED_CHARACTERS) this.#hangUp();
    this.#wake?.();
  }

  #hangUp(): void {
    if (this.#closeCode !== undefined) return;
    this.#end(1000);
    this.#socket.close();
  }

  #end(code: number): void {
    this.#closeCode ??= code;
    this.opened.resolve(false);
    this.#wake?.();
  }
}

/** A standard WebSocket sends no `Accept` header. edgeplane takes it from the query; kube-apiserver ignores that. */
function standardSocket(url: string, protocols: string[], accept: string | undefined): Socket {
  return new WebSocket(accept ? `${url}&${new URLSearchParams({ accept })}` : url, protocols);
}

/** Resolves once the server has accepted the watch, with the text of each event. The signal closes the socket. */
export async function openSocketWatch(
  transport: Transport,
  path: string,
  request: RequestOptions & { signal: AbortSignal },
): Promise<AsyncIterable<string>> {
  const { server, openSocket = standardSocket } = transport.options;
  const token = await transport.token();
  const protocols = [COMPANION_PROTOCOL, ...(token ? [TOKEN_PROTOCOL + base64url.encode(token)] : [])];
  const url = transport.url(path, request.query).replace(/^http/i, "ws");
  const inbox = new Inbox(await openSocket(url, protocols, request.accept), request.signal);
  if (await inbox.opened.promise) return inbox.read(server);

  // A WebSocket hides why it was refused; the same request over HTTP tells.
  await (await transport.send(path, request)).body?.cancel();
  throw new NetworkError(server, "the WebSocket handshake failed, though the watch works over HTTP");
}
