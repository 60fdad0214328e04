import { hostAndPort } from "./addresses.ts";
import { holdListener, type Listener } from "./listener.ts";
import type { Settings } from "./settings.ts";
import type { Launch, Ports } from "./workerd.ts";

/** The sockets that clients reach: https, and plain HTTP for a proxy. Their ports stay the same for every workerd. */
export class PublicSockets {
  readonly #settings: Settings;
  #held: { readonly https: Listener; readonly http: Listener | undefined } | undefined;
  /** A port of 0 becomes the real one once something listens. */
  ports: Ports;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.ports = { https: settings.port, http: settings.httpPort };
  }

  /** Only a server whose workerd is replaced in ordinary use holds them itself, since that takes a moment. */
  async open(): Promise<void> {
    const { bindAddress, httpBindAddress, keyPairFiles, cluster } = this.#settings;
    if (this.#held || !(keyPairFiles || cluster)) return;
    const https = await holdListener(bindAddress, this.ports.https);
    this.#held = { https, http: undefined };
    const http = this.ports.http === undefined ? undefined : await holdListener(httpBindAddress, this.ports.http);
    this.#held = { https, http };
    this.ports = { https: https.port, http: http?.port };
  }

  forWorkerd(): Pick<Launch, "address" | "httpAddress"> {
    if (this.#held) return { address: this.#held.https.fd, httpAddress: this.#held.http?.fd };
    const { https, http } = this.ports;
    return {
      address: hostAndPort(this.#settings.bindAddress, https),
      httpAddress: http === undefined ? undefined : hostAndPort(this.#settings.httpBindAddress, http),
    };
  }

  /** A workerd that has them keeps them open until it ends. */
  close(): void {
    this.#held?.https.close();
    this.#held?.http?.close();
    this.#held = undefined;
  }
}
