/** The client's address. workerd names it with its port. Cloudflare names it in a header that no client can set. */
export function clientOf({ cf, headers }: Request): string {
  const peer = cf?.clientIp;
  return typeof peer === "string" ? peer.replace(/:\d+$/, "") : (headers.get("cf-connecting-ip") ?? "");
}
