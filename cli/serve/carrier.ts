import { createServer, type IncomingHttpHeaders, type IncomingMessage, type Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream";
import { CARRIAGE_HEADER, type Carriage, FAULT_HEADER, OutboundError } from "../../machinery/outbound.ts";
import { messageOf } from "../../machinery/text.ts";
import { createDialer, type Dialer } from "./dialer.ts";
import type { KeyPair } from "./x509.ts";

/** A `caBundle` travels in a header, and may be as large as the object that holds it. */
const MAX_HEADER_BYTES = 4 << 20;

const NOT_PASSED_ON = [CARRIAGE_HEADER, FAULT_HEADER, "host", "connection", "keep-alive", "upgrade"];

/**
 * Makes the worker's calls that need a CA or a client certificate of their own, which workerd's `fetch` cannot take.
 * The worker keeps the limits on time and size, and hangs up to enforce them.
 */
export function createCarrier(frontProxyAuthority: KeyPair): Server {
  const dial = createDialer(frontProxyAuthority);
  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES, requestTimeout: 0, keepAliveTimeout: 0 });
  server.on("request", (request, response) => carry(dial, request, response));
  server.on("upgrade", (request: IncomingMessage, socket: Socket) => {
    // Node no longer minds this socket's errors, and one would end the launcher for all tenants.
    socket.on("error", () => {});
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response.assignSocket(socket);
    response.on("finish", () => socket.end());
    carry(dial, request, response, socket);
  });
  return server;
}

/** `upgrading` is the worker's connection, if it asks to change protocols. */
function carry(dial: Dialer, request: IncomingMessage, response: ServerResponse, upgrading?: Socket): void {
  function fail(error: unknown): void {
    if (response.headersSent) return void response.destroy();
    const fault = error instanceof OutboundError ? error.fault : "unreachable";
    response.writeHead(502, { [FAULT_HEADER]: fault }).end(messageOf(error));
  }

  try {
    const carriage: Carriage = JSON.parse(decodeURIComponent(String(request.headers[CARRIAGE_HEADER])));
    const upgrade = upgrading && { connection: "Upgrade", upgrade: request.headers.upgrade };
    const headers = { ...passedOn(request.headers), ...upgrade, ...inUtf8(carriage.identityHeaders) };
    const call = dial(carriage, { method: request.method, headers });
    call.on("error", fail).on("response", (answer) => {
      try {
        response.writeHead(answer.statusCode ?? 502, passedOn(answer.headers)).flushHeaders();
        pipeline(answer, response, () => {});
      } catch (error) {
        // Node reads statuses and headers that it refuses to write.
        fail(error);
      }
    });
    response.on("close", () => call.destroy());
    if (!upgrading) return void request.pipe(call);
    upgrading.on("error", () => call.destroy()).on("end", () => call.destroy());
    call.on("upgrade", (answer, remote, head) => splice(upgrading, answer, remote, head)).end();
  } catch (error) {
    fail(error);
  }
}

function splice(worker: Socket, answer: IncomingMessage, remote: Socket, head: Buffer): void {
  const headers = { ...passedOn(answer.headers), connection: "Upgrade", upgrade: answer.headers.upgrade };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  worker.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`, "latin1");
  worker.write(head);
  pipeline(worker, remote, worker, () => {});
}

/** Node writes each character of a header as one byte. */
function inUtf8(headers: Carriage["identityHeaders"] = {}): Record<string, string[]> {
  const bytesOf = (value: string): string => Buffer.from(value).toString("latin1");
  return Object.fromEntries(Object.entries(headers).map(([name, values]) => [name, values.map(bytesOf)]));
}

function passedOn(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_PASSED_ON.includes(name)));
}
