import { SignJWT } from "jose/jwt/sign";
import { jwtVerify } from "jose/jwt/verify";
import type { User } from "../../../machinery/object.ts";
import type { Call } from "../../contracts/call.ts";
import { serviceAccountGroups, serviceAccountUsername } from "../rbac/access.ts";
import {
  AUTHENTICATED,
  type Binding,
  type Credential,
  credentialId,
  type OwnClaims,
  type Reference,
  signedOf,
  TokenRefused,
} from "./credential.ts";
import type { KeyName, SigningKeys } from "./signing-keys.ts";
import { ACCOUNT_ALGORITHM } from "./signing-keys.ts";
import { trustClaim } from "./trust.ts";
import type { Issued } from "./user-tokens.ts";

/** The claim `kubernetes.io`. Beside a pod, the node is only for information. */
export type AccountClaim = {
  readonly namespace: string;
  readonly serviceaccount: Reference;
  readonly pod?: Reference;
  readonly secret?: Reference;
  readonly node?: Reference;
};

type Claims = OwnClaims & { iss: string; aud: string[]; "kubernetes.io": AccountClaim };

/** Another machine, whose clock may be ahead, can have signed the token a moment ago. */
const CLOCK_SKEW_SECONDS = 60;

/** After the server's origin, this is the tenant's own URL, under which others find its keys. */
export function issuerPath({ cluster }: Call): string {
  return `/clusters/${cluster.tenant.metadata.name}`;
}

export async function signAccountToken(
  keys: SigningKeys,
  call: Call & { readonly origin: string; readonly credential: Credential },
  claim: AccountClaim,
  audiences: string[],
  seconds: number,
): Promise<Issued> {
  const { cluster } = call;
  const { privateKey, jwk } = await keys.accountKey(cluster);
  const iat = Math.floor(call.now() / 1000);
  const [jti, exp] = [crypto.randomUUID(), iat + seconds];
  const sub = serviceAccountUsername(claim.namespace, claim.serviceaccount.name);
  const claims = {
    aud: audiences,
    exp,
    iat,
    iss: call.origin + issuerPath(call),
    jti,
    "kubernetes.io": claim,
    nbf: iat,
    sub,
    ...trustClaim(cluster.trust, call.credential),
  };
  const token = await new SignJWT(claims).setProtectedHeader({ alg: ACCOUNT_ALGORITHM, kid: jwk.kid }).sign(privateKey);
  return { token, id: jti, expiresAt: exp * 1000 };
}

function bindingOf({ namespace, pod, secret, node }: AccountClaim): Binding | undefined {
  if (pod) return { ...pod, kind: "Pod", namespace };
  if (secret) return { ...secret, kind: "Secret", namespace };
  return node && { ...node, kind: "Node", namespace: "" };
}

function userOf({ namespace, serviceaccount, pod, node }: AccountClaim, id: string): User {
  const details = { "node-name": node?.name, "node-uid": node?.uid, "pod-name": pod?.name, "pod-uid": pod?.uid };
  const extra = Object.entries(details).flatMap(([key, value]) =>
    value ? [[`authentication.kubernetes.io/${key}`, [value]]] : [],
  );
  return {
    username: serviceAccountUsername(namespace, serviceaccount.name),
    uid: serviceaccount.uid,
    groups: [...serviceAccountGroups(namespace), AUTHENTICATED],
    extra: { ...credentialId(id), ...Object.fromEntries(extra) },
  };
}

export async function verifyAccountToken(
  keys: SigningKeys,
  call: Call,
  token: string,
  key: KeyName,
): Promise<Credential> {
  const { publicKey } = await keys.accountKey(call.cluster, key);
  const { payload } = await jwtVerify<Claims>(token, publicKey, {
    algorithms: [ACCOUNT_ALGORITHM],
    requiredClaims: ["iss", "aud", "jti", "exp", "kubernetes.io"],
    currentDate: new Date(call.now()),
    clockTolerance: CLOCK_SKEW_SECONDS,
  });
  const { iss, aud, jti, exp, "kubernetes.io": claim } = payload;
  // A server can be reached under several origins.
  if (!iss.endsWith(issuerPath(call))) throw new TokenRefused("the token has another issuer");
  return {
    user: userOf(claim, jti),
    audiences: aud,
    expiresAt: exp * 1000,
    signed: signedOf(key, payload),
    account: { ...claim.serviceaccount, namespace: claim.namespace },
    binding: bindingOf(claim),
  };
}
