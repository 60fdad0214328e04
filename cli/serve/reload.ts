import { X509Certificate } from "node:crypto";
import { messageOf } from "../../machinery/text.ts";
import { type KeyPairFiles, onChange, readKeyPair } from "./certificates.ts";
import type { KeyPair } from "./x509.ts";

/** A renewal writes two files, one after the other. */
const SETTLE_MS = 500;

export interface Reloader {
  /** Reads the files now. Files that are no good are reported, and change nothing. */
  reload(): void;
  stop(): void;
}

/** Calls `renewed` whenever the files come to hold another good certificate. */
export function followCertificate(files: KeyPairFiles, first: KeyPair, renewed: (pair: KeyPair) => void): Reloader {
  let served = first;
  let timer: NodeJS.Timeout | undefined;

  function reload(): void {
    try {
      const pair = readKeyPair(files);
      if (pair.cert === served.cert) return;
      const { validTo } = new X509Certificate(pair.cert);
      if (Date.parse(validTo) < Date.now()) throw new Error(`${files.cert} expired on ${validTo}`);
      renewed(pair);
      served = pair;
      console.error(`reloading ${files.cert}, which is valid until ${validTo}`);
    } catch (error) {
      console.error(`keeping the certificate in use: ${messageOf(error)}`);
    }
  }

  const unwatch = onChange(files, () => {
    clearTimeout(timer);
    timer = setTimeout(reload, SETTLE_MS);
  });
  return {
    reload,
    stop() {
      unwatch();
      clearTimeout(timer);
    },
  };
}
