import { tokenRequests, validateTokenRequest } from "../../../apis/authentication/index.ts";
import type { TokenRequest } from "../../../apis/generated/authentication.v1.ts";
import { invalid } from "../../../machinery/field-errors.ts";
import { type KubeObject, timestamp, withMetadata } from "../../../machinery/object.ts";
import { trackUpdate } from "../../../machinery/ownership/index.ts";
import { emptyObject } from "../../../machinery/shape.ts";
import { assertValid, conflict } from "../../../machinery/status.ts";
import { API_AUDIENCE, annotateIssued } from "../../auth/tokens/credential.ts";
import type { Issued } from "../../auth/tokens/user-tokens.ts";
import type { Admission } from "../../contracts/admission.ts";
import type { Registry } from "../../registry/index.ts";
import { admissionRequest, placed } from "../../registry/target.ts";
import { getExisting } from "../../storage/objects.ts";
import type { ApiCall, Handler } from "../request/call.ts";
import { readObject } from "../request/decode.ts";
import { writeOptions } from "../request/options.ts";
import { respond, reviewFormat } from "../response/respond.ts";

type Wish = Pick<TokenRequest["spec"], "boundObjectRef"> & { audiences: string[]; seconds: number };

export type IssueToken<T> = (
  call: ApiCall,
  owner: T,
  wish: Wish,
) => Promise<Issued & { annotations?: Record<string, string> }>;

/** The handler of a subresource `token`. `noun` is what errors call the object that has it. */
export function tokenRequest<T extends KubeObject>(
  registry: Registry,
  admission: Admission,
  noun: string,
  issue: IssueToken<T>,
): Handler {
  return async (call, target) => {
    const { resource, namespace, name } = target;
    const shape = tokenRequests;
    const format = reviewFormat(call, shape);
    const options = writeOptions(call, "CreateOptions");
    const sent = placed(await readObject(call, shape, options.fieldValidation), { ...target, name: "" });
    const tracked = await trackUpdate(
      emptyObject(shape),
      sent,
      registry.fieldWriter(call, target, shape, options.manager),
    );
    const attributes = admissionRequest(call, "CREATE", target, options, { object: tracked, shape });
    const { metadata, spec, ...rest } = shape.type.conform((await admission.mutate(attributes)) ?? tracked);
    if (metadata.name && metadata.name !== name)
      assertValid(shape, name, [invalid("metadata.name", metadata.name, `must match the ${noun} name if specified`)]);

    const owner = await getExisting(call, resource, namespace, name);
    const { uid } = owner.metadata;
    if (metadata.uid && metadata.uid !== uid) {
      const why = `the UID in the token request (${metadata.uid}) does not match the UID of the ${noun} (${uid})`;
      throw conflict({ group: shape.group, plural: shape.kind }, name, why);
    }
    const audiences = spec.audiences?.length ? spec.audiences : [API_AUDIENCE];
    const request = withMetadata(
      { ...rest, metadata, spec: { ...spec, audiences } },
      { name, uid, creationTimestamp: timestamp(call.now()) },
    );
    assertValid(shape, "", validateTokenRequest(request));
    await admission.validate({ ...attributes, object: request });

    const wish = { audiences, seconds: Number(spec.expirationSeconds), boundObjectRef: spec.boundObjectRef };
    const { token, id, expiresAt, annotations } = await issue(call, owner as T, wish);
    annotateIssued(call, id);
    const answer = annotations
      ? withMetadata(request, { annotations: { ...metadata.annotations, ...annotations } })
      : request;
    return respond(
      call,
      shape,
      { ...answer, status: { token, expirationTimestamp: timestamp(expiresAt) } },
      201,
      format,
    );
  };
}
