import { decodeProtectedHeader } from "jose/decode/protected_header";
import { JOSEError, JWSSignatureVerificationFailed } from "jose/errors";
import { decodeJwt } from "jose/jwt/decode";
import { LRUCache } from "lru-cache";
import { serviceAccounts } from "../../apis/core/service-accounts.ts";
import type { Issuer } from "../../apis/tenancy/issuers.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { ROOT_KEY_ID, ROOT_TENANT } from "../../machinery/root-token.ts";
import type { Call } from "../contracts/call.ts";
import type { Cluster } from "../contracts/cluster.ts";
import type { Outbound } from "../platform/outbound.ts";
import { IssuerKeyCache } from "./oidc/key-cache.ts";
import { verifyOidcToken } from "./oidc/verify.ts";
import { verifyAccountToken } from "./tokens/account-tokens.ts";
import { boundUntil, vouchesUntil } from "./tokens/bindings.ts";
import { type Credential, TokenRefused } from "./tokens/credential.ts";
import { keyringOf, trustedUntil } from "./tokens/keyring.ts";
import { isRevoked } from "./tokens/revocations.ts";
import { keyIdIn, type SigningKeys } from "./tokens/signing-keys.ts";
import { distrustOf } from "./tokens/trust.ts";
import { USER_ALGORITHM, verifyUserToken } from "./tokens/user-tokens.ts";

const MAX_TOKEN_LENGTH = 32 * 1024;
/** Of tokens as text. */
const CACHE_BYTES = 2 * 1024 * 1024;

/** No rotation ends the key of `root` that comes straight from the server's secret: it is the way back in. */
function keyTrustedUntil(cluster: Cluster, keyId: string): number {
  const isRootKey = keyId === ROOT_KEY_ID && cluster.address.id === ROOT_TENANT;
  return isRootKey ? Number.POSITIVE_INFINITY : trustedUntil(keyringOf(cluster), keyId);
}

/** Nothing in here has been verified: it only picks the key and the rules. */
function peek(token: string): { iss?: unknown; kid?: unknown; alg?: unknown } {
  if (token.length > MAX_TOKEN_LENGTH) throw new TokenRefused(`the token has more than ${MAX_TOKEN_LENGTH} characters`);
  try {
    const { kid, alg } = decodeProtectedHeader(token);
    return { kid, alg, iss: decodeJwt(token).iss };
  } catch {
    throw new TokenRefused();
  }
}

/** Tells who a token stands for. */
export class Authenticator {
  readonly #keys: SigningKeys;
  readonly #issuerKeys: IssuerKeyCache;
  readonly #rootIssuers: readonly Issuer[];
  /** By tenant id and token. It spares the signature check alone: what can change is judged at every request. */
  readonly #verified = new LRUCache<string, Credential>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (_credential, key) => key.length,
  });

  /** `root` has no Tenant, so the operator names its issuers. */
  constructor(keys: SigningKeys, outbound: Outbound, rootIssuers: readonly Issuer[]) {
    this.#keys = keys;
    this.#issuerKeys = new IssuerKeyCache(outbound);
    this.#rootIssuers = rootIssuers;
  }

  /** What a token says, if one whom the tenant trusts has signed it. It may be revoked, or meant for someone else. */
  async read(call: Call, token: string): Promise<Credential> {
    const key = `${call.cluster.address.id} ${token}`;
    const known = this.#verified.get(key);
    if (known && this.#isFresh(call, known)) return known;
    const credential = await this.#checkSignature(call, token);
    this.#verified.set(key, credential);
    return credential;
  }

  /** A token that is good now for one of the audiences, with `expiresAt` as the first end that can be foreseen. */
  async verify(call: Call, token: string, audiences: readonly string[]): Promise<Credential> {
    const unlessPast = (end: number, refusal: string): number => {
      if (end <= call.now()) throw new TokenRefused(refusal);
      return end;
    };
    const credential = await this.read(call, token);
    const { cluster } = call;
    const { signed, account, binding } = credential;
    if (!audiences.some((audience) => credential.audiences.includes(audience))) {
      const [has, wanted] = [credential.audiences, audiences].map((list) => JSON.stringify(list));
      throw new TokenRefused(`token audiences ${has} is invalid for the target audiences ${wanted}`);
    }
    const ends = [unlessPast(credential.expiresAt, "the token has expired")];
    if (signed) {
      if (isRevoked(cluster, signed.id)) throw new TokenRefused("the token has been revoked");
      const distrust = distrustOf(cluster.trust, signed);
      if (distrust) throw new TokenRefused(distrust);
      ends.push(unlessPast(keyTrustedUntil(cluster, signed.keyId), "the token's key has been retired"));
    }
    if (account) {
      const view = cluster.configuration.get<KubeObject>(serviceAccounts, account.namespace, account.name);
      ends.push(unlessPast(vouchesUntil(view?.metadata, account), "service account token has been invalidated"));
    }
    if (binding) ends.push(unlessPast(await boundUntil(call, binding), "service account token has been invalidated"));
    const expiresAt = Math.min(...ends);
    return expiresAt < credential.expiresAt ? { ...credential, expiresAt } : credential;
  }

  async #checkSignature(call: Call, token: string): Promise<Credential> {
    const { iss, kid, alg } = peek(token);
    try {
      if (typeof kid === "string" && keyTrustedUntil(call.cluster, keyIdIn(kid)) > 0)
        return await this.#checkOwn(call, token, alg, keyIdIn(kid));
      const issuer = this.issuersOf(call).find(({ url }) => url === iss);
      if (!issuer) throw new TokenRefused("the token is signed by no key or issuer that this tenant trusts");
      return await verifyOidcToken(this.#issuerKeys, call, issuer, token);
    } catch (error) {
      throw error instanceof JOSEError ? new TokenRefused(error.message) : error;
    }
  }

  /** A token does not say which secret it comes from. */
  async #checkOwn(call: Call, token: string, alg: unknown, keyId: string): Promise<Credential> {
    const verify = alg === USER_ALGORITHM ? verifyUserToken : verifyAccountToken;
    for (const key of this.#keys.namesOf(call.cluster, keyId)) {
      try {
        return await verify(this.#keys, call, token, key);
      } catch (error) {
        if (!(error instanceof JWSSignatureVerificationFailed)) throw error;
      }
    }
    throw new JWSSignatureVerificationFailed();
  }

  #isFresh(call: Call, { trust }: Credential): boolean {
    return !trust || (trust.until > call.now() && this.issuersOf(call).some((issuer) => issuer === trust.issuer));
  }

  issuersOf({ cluster }: Call): readonly Issuer[] {
    return cluster.address.id === ROOT_TENANT ? this.#rootIssuers : (cluster.tenant.spec.issuers ?? []);
  }
}
