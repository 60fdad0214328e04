import type { Controller } from "../../machinery/controller.ts";
import type { ControllerContext } from "../context.ts";
import { availability } from "./availability.ts";
import { frontProxyTrust } from "./front-proxy.ts";
import { namespaceResumption } from "./namespaces.ts";
import { customRegistration } from "./registration.ts";

export const aggregationControllers: readonly Controller<ControllerContext>[] = [
  availability,
  customRegistration,
  frontProxyTrust,
  namespaceResumption,
];
