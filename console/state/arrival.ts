// The ways to arrive signed in: by the link that the server prints as it starts, or back from an identity provider.

import { signal } from "@preact/signals";
import { hasReason } from "../../machinery/status.ts";
import { returnFromProvider } from "./oidc.ts";
import { replaceAddress, route } from "./route.ts";
import { signInOnce } from "./sessions.ts";

/** Why the last of them failed. */
export const arrivalFailure = signal<unknown>(undefined);

export async function finishArrival(): Promise<void> {
  const token = new URLSearchParams(location.hash.slice(1)).get("once");
  try {
    if (!token) return await returnFromProvider();
    replaceAddress(location.pathname + location.search);
    await signInOnce(route.value.tenant, token).catch((error) => {
      throw hasReason(error, "Unauthorized") ? new Error("This link has been used already, or has expired.") : error;
    });
  } catch (error) {
    arrivalFailure.value = error;
  }
}
