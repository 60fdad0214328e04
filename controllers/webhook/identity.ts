// The names under which a controller works.

import { CONTROLLERS_GROUP } from "../../machinery/webhook-controller.ts";
import type { ControllerId } from "./context.ts";

export const MANAGER_PREFIX = "webhookcontroller:";
export const USERNAME_PREFIX = `system:${MANAGER_PREFIX}`;

/** Neither a tenant's name nor a controller's holds a colon. */
export function printId({ name, provider }: ControllerId): string {
  return provider ? `${provider}:${name}` : name;
}

export function usernameOf(id: ControllerId): string {
  return USERNAME_PREFIX + printId(id);
}

/** A field manager's name has at most 128 characters. */
export function managerOf(id: ControllerId): string {
  return (MANAGER_PREFIX + printId(id)).slice(0, 128);
}

export function finalizerOf({ name, provider }: ControllerId): string {
  return `${provider ? `${provider}.` : ""}${CONTROLLERS_GROUP}/${name}`;
}
