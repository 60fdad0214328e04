import { unauthorized } from "../../../machinery/status.ts";

const TOKEN_PROTOCOL = "base64url.bearer.authorization.k8s.io.";

/** A browser cannot set headers on a WebSocket, so it offers its token as a subprotocol. */
export function offeredProtocols({ headers }: Request): { tokens: string[]; others: string[] } {
  const offered =
    headers
      .get("sec-websocket-protocol")
      ?.split(",")
      .map((protocol) => protocol.trim()) ?? [];
  return {
    tokens: offered
      .filter((protocol) => protocol.startsWith(TOKEN_PROTOCOL))
      .map((protocol) => protocol.slice(TOKEN_PROTOCOL.length)),
    others: offered.filter((protocol) => !protocol.startsWith(TOKEN_PROTOCOL)),
  };
}

export function bearerToken(request: Request): string | undefined {
  const [, inHeader] = /^bearer (\S+)/i.exec(request.headers.get("authorization") ?? "") ?? [];
  if (inHeader) return inHeader;
  const { tokens, others } = offeredProtocols(request);
  const [encoded] = tokens;
  if (encoded === undefined) return undefined;
  // The handshake echoes one subprotocol, which must not be the token.
  if (tokens.length > 1 || others.length === 0 || !/^([\w-]{4})*([\w-]{2,3})?$/.test(encoded)) throw unauthorized();
  return new TextDecoder().decode(Uint8Array.fromBase64(encoded, { alphabet: "base64url" }));
}
