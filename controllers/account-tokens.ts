import { base64Encode } from "@bufbuild/protobuf/wire";
import { ROOT_CA_KEY, ROOT_CA_NAME } from "../apis/core/root-ca.ts";
import { ACCOUNT_ANNOTATION, ACCOUNT_TOKEN_TYPE, secrets } from "../apis/core/secrets.ts";
import type { TokenRequest } from "../apis/generated/authentication.v1.ts";
import { core, hasReason } from "../client/index.ts";
import { collectionPath } from "../client/ref.ts";
import type { Controller } from "../machinery/controller.ts";
import { dnsSubdomain } from "../machinery/names.ts";
import type { ControllerContext } from "./context.ts";

const UID_ANNOTATION = "kubernetes.io/service-account.uid";
/** Such a token lasts as long as its Secret. This is the most that can be asked for: 136 years. */
const TOKEN_SECONDS = 2 ** 32;
/** A manifest may list the Secret before its account. */
const AWAIT_ACCOUNT_MS = 60_000;
const POLL_MS = 2000;

function lacksToken({ type, data, metadata }: core.Secret): boolean {
  return type === ACCOUNT_TOKEN_TYPE && !data?.token && !metadata.deletionTimestamp;
}

function encoded(text: string): string {
  return base64Encode(new TextEncoder().encode(text));
}

/** Fills a Secret of the type `kubernetes.io/service-account-token` with a token that is bound to it. */
export const accountTokens: Controller<ControllerContext> = {
  name: "account-tokens",

  triggers({ resource, next }) {
    const isWanted = resource === secrets && next && lacksToken(next as core.Secret);
    return isWanted ? [{ key: `${next.metadata.namespace}/${next.metadata.name}` }] : [];
  },

  async reconcile(key, { client, now }) {
    const [namespace = "", name = ""] = key.split("/");
    const all = client.resource(core.secrets, namespace);
    const secret = await all.getOrUndefined(name);
    if (!secret || !lacksToken(secret) || secret.immutable) return undefined;
    const { annotations = {}, uid, creationTimestamp } = secret.metadata;
    const accountName = annotations[ACCOUNT_ANNOTATION] ?? "";
    if (dnsSubdomain(accountName).length) return undefined;
    const account = await client.resource(core.serviceAccounts, namespace).getOrUndefined(accountName);
    if (!account) return now() < Date.parse(creationTimestamp ?? "") + AWAIT_ACCOUNT_MS ? now() + POLL_MS : undefined;
    const accountUid = account.metadata.uid ?? "";
    if ((annotations[UID_ANNOTATION] || accountUid) !== accountUid) return undefined;

    const spec = { expirationSeconds: TOKEN_SECONDS, boundObjectRef: { apiVersion: "v1", kind: "Secret", name, uid } };
    try {
      const path = `${collectionPath(core.serviceAccounts, namespace)}/${accountName}/token`;
      const { status } = await client.request<TokenRequest>(path, {
        method: "POST",
        body: { metadata: { uid: accountUid }, spec },
      });
      const authority = (await client.resource(core.configMaps, namespace).getOrUndefined(ROOT_CA_NAME))?.data?.[
        ROOT_CA_KEY
      ];
      await all.update({
        ...secret,
        metadata: { ...secret.metadata, annotations: { ...annotations, [UID_ANNOTATION]: accountUid } },
        data: {
          ...secret.data,
          token: encoded(status.token),
          namespace: encoded(namespace),
          ...(authority && { [ROOT_CA_KEY]: encoded(authority) }),
        },
      });
    } catch (error) {
      // The Secret or its account has gone meanwhile.
      if (!hasReason(error, "NotFound")) throw error;
    }
    return undefined;
  },
};
