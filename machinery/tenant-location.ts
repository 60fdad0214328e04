/** The annotations with which the answer to a tenant's TokenRequest says where clients should take the token. */
export const TENANT_LOCATION = {
  publicUrl: "tenancy.edgeplane.dev/public-url",
  hostname: "tenancy.edgeplane.dev/hostname",
  /** Present if clients meet a proxy's certificate there, and not the server's. */
  behindProxy: "tenancy.edgeplane.dev/behind-proxy",
} as const;
