import { nodes } from "../../../apis/core/nodes.ts";
import type { BoundObjectReference } from "../../../apis/generated/authentication.v1.ts";
import type { Pod, ServiceAccount } from "../../../apis/generated/core.v1.ts";
import { own } from "../../../machinery/json.ts";
import { type KubeObject, splitApiVersion } from "../../../machinery/object.ts";
import { badRequest, conflict } from "../../../machinery/status.ts";
import { type AccountClaim, signAccountToken } from "../../auth/tokens/account-tokens.ts";
import { BINDABLE } from "../../auth/tokens/bindings.ts";
import type { Reference } from "../../auth/tokens/credential.ts";
import type { SigningKeys } from "../../auth/tokens/signing-keys.ts";
import type { Call } from "../../contracts/call.ts";
import { getExisting, getObject } from "../../storage/objects.ts";
import type { IssueToken } from "./token-request.ts";

function referenceTo({ metadata: { name = "", uid } }: KubeObject): Reference {
  return { name, uid };
}

async function boundObject(call: Call, namespace: string, reference: BoundObjectReference): Promise<KubeObject> {
  const { apiVersion = "", kind = "", name, uid } = reference;
  const { group, version } = splitApiVersion(apiVersion);
  const resource = group ? undefined : own(BINDABLE, kind);
  if (!resource) throw badRequest(`cannot bind token to object of type ${group}/${version}, Kind=${kind}`);
  if (!name) throw badRequest("Name parameter required.");
  if (/^\.\.?$|[/%]/.test(name)) throw badRequest(`Name parameter invalid: ${JSON.stringify(name)}`);
  const object = await getExisting(call, resource, resource.isNamespaced ? namespace : "", name);
  if (uid && uid !== object.metadata.uid) {
    const why = `the UID in the bound object reference (${uid}) does not match the UID in record. The object might have been deleted and then recreated`;
    throw conflict({ group, plural: kind }, name, why);
  }
  return object;
}

async function boundClaims(
  call: Call,
  { metadata: { namespace = "", name } }: ServiceAccount,
  reference: BoundObjectReference,
): Promise<Pick<AccountClaim, "pod" | "secret" | "node">> {
  const object = await boundObject(call, namespace, reference);
  if (reference.kind === "Secret") return { secret: referenceTo(object) };
  if (reference.kind === "Node") return { node: referenceTo(object) };
  const { serviceAccountName, nodeName } = (object as Pod).spec;
  if (serviceAccountName !== name)
    throw badRequest(
      `cannot bind token for serviceaccount "${name}" to pod running with different serviceaccount name.`,
    );
  if (!nodeName) return { pod: referenceTo(object) };
  const node = await getObject(call, nodes, "", nodeName);
  return { node: { name: nodeName, uid: node?.metadata.uid }, pod: referenceTo(object) };
}

export const accountToken =
  (keys: SigningKeys): IssueToken<ServiceAccount> =>
  async (call, account, wish) => {
    const bound = wish.boundObjectRef && (await boundClaims(call, account, wish.boundObjectRef));
    const claim = { namespace: account.metadata.namespace ?? "", ...bound, serviceaccount: referenceTo(account) };
    return signAccountToken(keys, call, claim, wish.audiences, wish.seconds);
  };
