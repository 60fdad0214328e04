// The operator's own certificate: reading it, what clients must trust for it, and noticing its renewal.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { unwatchFile, watchFile } from "node:fs";
import tls from "node:tls";
import { readText } from "../../client/node/text-file.ts";
import type { KeyPair } from "./x509.ts";

export type KeyPairFiles = { readonly cert: string; readonly key: string };

const POLL_MS = 1000;

function certificatesIn(pem: string): X509Certificate[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map(
    (one) => new X509Certificate(one),
  );
}

function readPem(file: string, what: string, normalize: (pem: string) => string): string {
  const pem = readText(file);
  try {
    return normalize(pem);
  } catch {
    throw new Error(`${file} holds no ${what} in PEM, or is cut short`);
  }
}

/** Only the certificates: the same file may hold the key, and this text goes into kubeconfigs. */
export function readChain(file: string): string {
  return readPem(file, "certificate", (pem) => {
    const chain = certificatesIn(pem);
    if (chain.length !== pem.match(/-----BEGIN CERTIFICATE/g)?.length) throw new Error("a certificate has no end");
    return chain.join("");
  });
}

export function readKey(file: string): string {
  return readPem(file, "unencrypted private key", (pem) =>
    createPrivateKey(pem).export({ type: "pkcs8", format: "pem" }).toString(),
  );
}

export function isPair({ cert, key }: KeyPair): boolean {
  return new X509Certificate(cert).checkPrivateKey(createPrivateKey(key));
}

export function readKeyPair(files: KeyPairFiles): KeyPair {
  const pair = { cert: readChain(files.cert), key: readKey(files.key) };
  if (!isPair(pair)) throw new Error(`${files.key} is not the key of ${files.cert}`);
  return pair;
}

/** Nothing for a public certificate: clients trust it already, and a copy would shut them out when its issuer changes. */
export function trustFor(chain: string): string {
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  const roots = certificatesIn([...tls.rootCertificates, extra ? readText(extra) : ""].join("\n"));
  const isPublic = certificatesIn(chain).some((cert) =>
    roots.some((root) => cert.checkIssued(root) && cert.verify(root.publicKey)),
  );
  return isPublic ? "" : chain;
}

/** Polls, because certbot and Kubernetes renew by replacing a link, which a watch on the file misses. Returns how to stop. */
export function onChange({ cert, key }: KeyPairFiles, changed: () => void): () => void {
  for (const file of [cert, key]) watchFile(file, { interval: POLL_MS, persistent: false }, changed);
  return () => {
    for (const file of [cert, key]) unwatchFile(file, changed);
  };
}
