import { tokenRequests, validateTokenRequest } from "../../../apis/authentication/index.ts";
import type { TokenRequest } from "../../../apis/generated/authentication.v1.ts";
import { invalid } from "../../../machinery/field-errors.ts";
import { type KubeObject, timestamp, withMetadata } from "../../../machinery/object.ts";
import { trackUpdate } from "../../../machinery/ownership/index.ts";
import { emptyObject } from "../../../machinery/shape.ts";
import { assertValid, conflict } from "../../../machinery/status.ts";
import { mutate, validate } from "../../admission/chain.ts";
import { API_AUDIENCE, annotateIssued } from "../../auth/tokens/credential.ts";
import type { Issued } from "../../auth/tokens/user-tokens.ts";
import { fieldWriter } from "../../registry/ownership.ts";
import { admissionRequest, placed } from "../../registry/target.ts";
import { getExisting } from "../../storage/objects.ts";
import type { Handler } from "../handlers/verbs.ts";
import type { Exchange } from "../request/call.ts";
import { readObject } from "../request/decode.ts";
import { writeOptions } from "../request/options.ts";
import { respond } from "../response/respond.ts";

type Wish = Pick<TokenRequest["spec"], "boundObjectRef"> & { audiences: string[]; seconds: number };

/** The handler of a subresource `token`. `noun` is what errors call the object that has it. */
export function tokenRequest<T extends KubeObject>(
  noun: string,
  issue: (exchange: Exchange, owner: T, wish: Wish) => Promise<Issued>,
): Handler {
  return async (exchange, target) => {
    const { resource, namespace, name } = target;
    const shape = tokenRequests;
    const options = writeOptions(exchange, "CreateOptions");
    const sent = placed(await readObject(exchange, shape, options.fieldValidation), { ...target, name: "" });
    const tracked = await trackUpdate(emptyObject(shape), sent, fieldWriter(exchange, target, shape, options.manager));
    const admission = admissionRequest(exchange, "CREATE", target, options, { object: tracked, shape });
    const { metadata, spec, ...rest } = shape.type.conform((await mutate(admission)) ?? tracked);
    if (metadata.name && metadata.name !== name)
      assertValid(shape, name, [invalid("metadata.name", metadata.name, `must match the ${noun} name if specified`)]);

    const owner = await getExisting(exchange, resource, namespace, name);
    const { uid } = owner.metadata;
    if (metadata.uid && metadata.uid !== uid) {
      const why = `the UID in the token request (${metadata.uid}) does not match the UID of the ${noun} (${uid})`;
      throw conflict({ group: shape.group, plural: shape.kind }, name, why);
    }
    const audiences = spec.audiences?.length ? spec.audiences : [API_AUDIENCE];
    const request = withMetadata(
      { ...rest, metadata, spec: { ...spec, audiences } },
      { name, uid, creationTimestamp: timestamp(Date.now()) },
    );
    assertValid(shape, "", validateTokenRequest(request));
    await validate({ ...admission, object: request });

    const wish = { audiences, seconds: Number(spec.expirationSeconds), boundObjectRef: spec.boundObjectRef };
    const { token, id, expiresAt } = await issue(exchange, owner as T, wish);
    annotateIssued(exchange, id);
    return respond(exchange, shape, { ...request, status: { token, expirationTimestamp: timestamp(expiresAt) } }, 201);
  };
}
