import type { KubeObject } from "../../../machinery/object.ts";
import type { Shape } from "../../../machinery/shape.ts";
import type { Admission } from "../../contracts/admission.ts";
import type { Target } from "../../registry/target.ts";
import { admissionRequest, placed } from "../../registry/target.ts";
import type { ApiCall } from "./call.ts";
import { readObject } from "./decode.ts";
import { writeOptions } from "./options.ts";

/** Reads and admits an object that is posted in order to ask or do something, and is never stored. */
export async function admitRequest<T extends KubeObject>(
  admission: Admission,
  call: ApiCall,
  target: Target,
  shape: Shape<T>,
): Promise<{ object: T; isDryRun: boolean }> {
  const options = writeOptions(call, "CreateOptions");
  const sent = placed(await readObject(call, shape, options.fieldValidation), target);
  const request = admissionRequest(call, "CREATE", target, options, { object: sent, shape });
  const object = placed(shape.type.conform((await admission.mutate(request)) ?? sent), target);
  await admission.validate({ ...request, object });
  return { object, isDryRun: options.isDryRun };
}
