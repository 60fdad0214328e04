import type { KubeObject } from "../../../machinery/object.ts";
import type { Shape } from "../../../machinery/shape.ts";
import { mutate, validate } from "../../admission/chain.ts";
import { admissionRequest, placed, type Target } from "../../registry/target.ts";
import type { Exchange } from "../request/call.ts";
import { readObject } from "../request/decode.ts";
import { writeOptions } from "../request/options.ts";

/** Reads and admits an object that is posted in order to ask or do something, and is never stored. */
export async function admitRequest<T extends KubeObject>(
  exchange: Exchange,
  target: Target,
  shape: Shape<T>,
): Promise<{ object: T; isDryRun: boolean }> {
  const options = writeOptions(exchange, "CreateOptions");
  const sent = placed(await readObject(exchange, shape, options.fieldValidation), target);
  const request = admissionRequest(exchange, "CREATE", target, options, { object: sent, shape });
  const object = placed(shape.type.conform((await mutate(request)) ?? sent), target);
  await validate({ ...request, object });
  return { object, isDryRun: options.isDryRun };
}
