import type { Configuration } from "../../machinery/configuration.ts";
import type { Json } from "../../machinery/json.ts";
import type { Resource } from "../../machinery/resource.ts";
import { controllerAttachment } from "../webhookcontrollers/attachment.ts";

/** A part of a provider's configuration that reaches each consumer with an export, as `attachments[name]`. */
export interface Attachment {
  readonly name: string;
  /** A write to this kind may change it. */
  readonly source: Resource;
  of(provider: Configuration, exportName: string): Json | undefined;
}

export const ATTACHMENTS: readonly Attachment[] = [controllerAttachment];
