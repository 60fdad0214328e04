// The kind WebhookController, as the server and the client both know it.

import type { ObjectMeta } from "./generated/meta.v1.ts";

export const CONTROLLERS_GROUP = "controllers.edgeplane.dev";

export type ResourceRule = { apiVersion: string; resource: string };

export type WebhookControllerSpec = {
  for: ResourceRule;
  owns?: ResourceRule[];
  clientConfig: {
    url?: string;
    caBundle?: string;
    service?: { namespace: string; name: string; path?: string; port?: number };
  };
  export?: string;
  finalizer?: boolean;
  timeoutSeconds: number;
};

/** A parent that the controller cannot bring up to date. */
export type SyncFailure = {
  tenant: string;
  namespace?: string;
  name: string;
  reason: string;
  message: string;
  attempts: number;
  since: string;
  retryAt: string;
};

export type WebhookControllerStatus = {
  observedGeneration?: number;
  conditions?: { type: string; status: string; reason: string; message: string; lastTransitionTime?: string }[];
  failing?: number;
  failures?: SyncFailure[];
};

export type WebhookController = {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
  spec: WebhookControllerSpec;
  status?: WebhookControllerStatus;
};
