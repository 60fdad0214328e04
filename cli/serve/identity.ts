import { randomBytes, X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { isIP } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { join } from "node:path";
import { addressOf } from "../../machinery/outbound.ts";
import { trustFor } from "./certificates.ts";
import { readIfPresent, writePrivate } from "./files.ts";
import type { Settings } from "./settings.ts";
import { createAuthority, issueServerCertificate, type KeyPair } from "./x509.ts";

/** The server's secrets. Each is made at the first start and kept in the data folder. */
export interface Identity {
  readonly secret: string;
  readonly serving: KeyPair;
  /** What clients must trust, in PEM. Empty for a public certificate. */
  readonly ca: string;
  /** The name or address that clients should use. */
  readonly host: string;
  readonly frontProxyAuthority: KeyPair;
}

const RENEW_BEFORE_MS = 365 * 86_400_000;

type Site = Pick<Settings, "dataDir" | "bindAddress"> &
  Partial<Pick<Settings, "externalHostname" | "keyPair" | "options">>;

/** What the instances of a cluster share, instead of having it in their folders. */
type Shared = Pick<Identity, "secret" | "frontProxyAuthority"> & { readonly authority: KeyPair };

export function loadIdentity(settings: Site, shared?: Shared): Identity {
  const { dataDir, keyPair } = settings;
  const secret = shared?.secret ?? loadSecret(dataDir);
  const frontProxyAuthority =
    shared?.frontProxyAuthority ?? keep(dataDir, "front-proxy-ca", () => createAuthority("edgeplane-front-proxy-ca"));
  const hosts = hostsOf(settings);
  if (keyPair) {
    const host = settings.externalHostname ?? hostIn(new X509Certificate(keyPair.cert), hosts);
    return { secret, frontProxyAuthority, serving: keyPair, ca: trustFor(keyPair.cert), host };
  }

  const authority = shared?.authority ?? keep(dataDir, "ca", () => createAuthority("edgeplane-ca"));
  if (shared) writePrivate(join(dataDir, "pki/ca.crt"), authority.cert);
  const isFit = (cert: X509Certificate): boolean =>
    cert.checkIssued(new X509Certificate(authority.cert)) &&
    Date.parse(cert.validTo) - Date.now() > RENEW_BEFORE_MS &&
    hosts.every((host) => covers(cert, host));
  const serving = keep(dataDir, "serving", () => issueServerCertificate(authority, hosts), isFit);
  return { secret, frontProxyAuthority, serving, ca: authority.cert, host: hosts[0] };
}

function loadSecret(dataDir: string): string {
  const file = join(dataDir, "secret");
  const kept = readIfPresent(file)?.trim();
  if (kept) return kept;
  // A new secret would start a server that can read none of its Secrets.
  if (existsSync(join(dataDir, "stores"))) throw new Error(`${file} is missing, and the stored data needs it`);
  return writePrivate(file, randomBytes(32).toString("base64url"));
}

function keep(
  dataDir: string,
  name: string,
  create: () => KeyPair,
  isFit?: (cert: X509Certificate) => boolean,
): KeyPair {
  const path = join(dataDir, "pki", name);
  const [cert, key] = [readIfPresent(`${path}.crt`), readIfPresent(`${path}.key`)];
  if (cert && key && (isFit?.(new X509Certificate(cert)) ?? true)) return { cert, key };
  const created = create();
  return { key: writePrivate(`${path}.key`, created.key), cert: writePrivate(`${path}.crt`, created.cert) };
}

/** Every name by which the server can be reached, the best first. */
function hostsOf({ bindAddress, externalHostname, options }: Site): [string, ...string[]] {
  const onAllInterfaces = bindAddress === "0.0.0.0" || bindAddress === "::";
  const local = onAllInterfaces ? "127.0.0.1" : bindAddress;
  const interfaces = onAllInterfaces ? Object.values(networkInterfaces()).flatMap((list) => list ?? []) : [];
  const machine = onAllInterfaces ? [hostname(), ...interfaces.map(({ address }) => address)] : [];
  const publicUrl = options?.publicUrl && new URL(options.publicUrl);
  const published = publicUrl ? [addressOf(publicUrl) ?? publicUrl.hostname] : [];
  return [externalHostname ?? local, ...new Set([local, ...published, "localhost", "127.0.0.1", "::1", ...machine])];
}

function hostIn(cert: X509Certificate, hosts: [string, ...string[]]): string {
  return (
    hosts.find((host) => covers(cert, host)) ?? /DNS:([^*,][^,]*)/.exec(cert.subjectAltName ?? "")?.[1] ?? hosts[0]
  );
}

function covers(cert: X509Certificate, host: string): boolean {
  return (isIP(host) ? cert.checkIP(host) : cert.checkHost(host)) !== undefined;
}
