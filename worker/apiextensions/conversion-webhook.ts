import type { ConversionReview, WebhookConversion } from "../../apis/generated/apiextensions.v1.ts";
import { objectMetaType } from "../../apis/types.ts";
import { describeErrors } from "../../machinery/field-errors.ts";
import { isObject, type Json, textOf, valueAt } from "../../machinery/json.ts";
import { validateAnnotations, validateLabels } from "../../machinery/metadata.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { unclassified } from "../../machinery/status.ts";
import type { Call } from "../contracts/call.ts";
import type { Egress } from "../egress/egress.ts";
import { BadAnswer, isWebhookFailure, postReview } from "../egress/webhook.ts";

const TIMEOUT_MS = 30_000;
/** A page of a list is converted in one call, and a conversion may well make objects larger. */
const MAX_ANSWER_BYTES = 32 * 1024 * 1024;

/** Of metadata, a webhook may change only labels and annotations. */
function accept(converted: Json | undefined, original: KubeObject, apiVersion: string, index: number): KubeObject {
  const refuse = (why: string): Error => new BadAnswer(`returned invalid object at index ${index}: ${why}`);
  if (!isObject(converted) || !isObject(converted.metadata)) throw refuse("it is not an object with metadata");
  if (converted.apiVersion !== apiVersion)
    throw refuse(`expected ${apiVersion}, received ${textOf(converted.apiVersion)}`);
  if (converted.kind !== original.kind)
    throw refuse(`expected the kind ${original.kind}, received ${textOf(converted.kind)}`);
  for (const key of ["name", "namespace", "uid"] as const)
    if ((converted.metadata[key] || "") !== (original.metadata[key] || ""))
      throw refuse(`must have the same ${key}: ${original.metadata[key]} != ${textOf(converted.metadata[key])}`);

  const { labels, annotations } = objectMetaType.conform({
    labels: converted.metadata.labels,
    annotations: converted.metadata.annotations,
  });
  const errors = [
    ...validateLabels(labels, "metadata.labels"),
    ...validateAnnotations(annotations, "metadata.annotations"),
  ];
  if (errors.length) throw refuse(describeErrors(errors));
  return { ...converted, metadata: { ...original.metadata, labels, annotations } };
}

async function review(
  egress: Egress,
  { clientConfig: { url = "", service, caBundle } = {}, conversionReviewVersions }: WebhookConversion,
  objects: KubeObject[],
  desiredAPIVersion: string,
  call: Call,
): Promise<KubeObject[]> {
  const version = conversionReviewVersions?.find((name) => name === "v1" || name === "v1beta1");
  const uid = crypto.randomUUID();
  const sent: ConversionReview = {
    kind: "ConversionReview",
    apiVersion: `apiextensions.k8s.io/${version}`,
    request: { uid, desiredAPIVersion, objects },
  };
  const settings = { caBundle, timeoutMs: TIMEOUT_MS, maxBytes: MAX_ANSWER_BYTES };
  const answer = await postReview(egress, call, service ? { service } : { url }, sent, settings);
  const read = (...path: string[]): Json | undefined => valueAt(answer, path);
  // Only v1 asks a webhook to name the review that it answers.
  if (version === "v1" && (read("apiVersion") !== sent.apiVersion || read("kind") !== sent.kind))
    throw new BadAnswer(`expected webhook response of ${sent.apiVersion}, Kind=ConversionReview`);
  if (version === "v1" && read("response", "uid") !== uid) throw new BadAnswer(`expected response.uid="${uid}"`);
  if (read("response", "result", "status") !== "Success") {
    const message = read("response", "result", "message");
    throw new BadAnswer(typeof message === "string" && message ? message : "response.result.status was not 'Success'");
  }
  const converted = read("response", "convertedObjects");
  if (!Array.isArray(converted) || converted.length !== objects.length)
    throw new BadAnswer(
      `returned ${Array.isArray(converted) ? converted.length : 0} objects, expected ${objects.length}`,
    );
  return objects.map((original, i) => accept(converted[i], original, desiredAPIVersion, i));
}

/** Converts all of the objects in one ConversionReview. None of them is in the wanted version yet. */
export async function convertByWebhook(
  egress: Egress,
  webhook: WebhookConversion,
  objects: KubeObject[],
  apiVersion: string,
  call: Call,
): Promise<KubeObject[]> {
  try {
    return await review(egress, webhook, objects, apiVersion, call);
  } catch (error) {
    if (!isWebhookFailure(error)) throw error;
    const source = `${objects[0]?.apiVersion}, Kind=${objects[0]?.kind}`;
    throw unclassified(`conversion webhook for ${source} failed: ${error.message}`);
  }
}
