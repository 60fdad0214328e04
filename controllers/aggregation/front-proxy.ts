import { apiServices } from "../../apis/apiregistration/index.ts";
import { configMaps } from "../../apis/core/config-maps.ts";
import type { APIService } from "../../apis/generated/apiregistration.v1.ts";
import { core } from "../../client/index.ts";
import type { Controller } from "../../machinery/controller.ts";
import type { ControllerContext } from "../context.ts";

const NAMESPACE = "kube-system";
const NAME = "extension-apiserver-authentication";

/** Publishes how to recognise the front proxy, where Kubernetes' extension servers look for it. */
export const frontProxyTrust: Controller<ControllerContext> = {
  name: "front-proxy-trust",

  triggers({ resource, previous, next }) {
    const isRegistered = resource === apiServices && (next as APIService | undefined)?.spec.service;
    const isLost = resource === configMaps && !next && previous?.metadata.name === NAME;
    return isRegistered || isLost ? [{ key: "" }] : [];
  },

  async reconcile(_key, { client, aggregation }) {
    const data = aggregation.frontProxyTrust();
    if (data)
      await client.resource(core.configMaps, NAMESPACE).apply({ metadata: { name: NAME }, data }, { force: true });
    return undefined;
  },
};
