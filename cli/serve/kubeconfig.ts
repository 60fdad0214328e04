/** What it takes to administer one tenant. */
export interface TenantAccess {
  readonly name: string;
  /** The tenant's API endpoint, ending in `/clusters/NAME`. */
  readonly url: string;
  readonly token: string;
  /** PEM. Empty if the server has a public certificate. */
  readonly ca: string;
}

/** One context for each tenant; the first is current. */
export function renderKubeconfig(tenants: readonly [TenantAccess, ...TenantAccess[]]): string {
  const list = (field: (tenant: TenantAccess) => string): string =>
    tenants.map((tenant) => `- name: ${scalar(tenant.name)}\n  ${field(tenant)}`).join("\n");
  return `apiVersion: v1
kind: Config
current-context: ${scalar(tenants[0].name)}
clusters:
${list(({ url, ca }) => `cluster:\n    server: ${url}${trust(ca)}`)}
users:
${list(({ token }) => `user:\n    token: ${token}`)}
contexts:
${list(({ name }) => `context:\n    cluster: ${scalar(name)}\n    user: ${scalar(name)}`)}
`;
}

function trust(ca: string): string {
  return ca && `\n    certificate-authority-data: ${Buffer.from(ca).toString("base64")}`;
}

/** YAML reads some valid names, such as `123` and `no`, as other types. */
function scalar(name: string): string {
  return /^\d|^(y|n|yes|no|on|off|true|false|null)$/.test(name) ? `"${name}"` : name;
}
