import { PROXIED_HEADER } from "../../machinery/proxy.ts";

/** The client's address. workerd names it with its port. Cloudflare names it in a header that no client can set. */
export function clientOf({ cf, headers }: Request): string {
  const peer = cf?.clientIp;
  if (typeof peer !== "string") return headers.get("cf-connecting-ip") ?? "";
  // The operator's proxy adds the last entry. Those before it are the client's own claim.
  const forwarded = headers.has(PROXIED_HEADER) && headers.get("x-forwarded-for")?.split(",").at(-1)?.trim();
  return forwarded || peer.replace(/:\d+$/, "");
}
