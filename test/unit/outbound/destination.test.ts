import { expect, test } from "vitest";
import { parseOptions } from "../../../apis/config/options.ts";
import type { ServiceReference } from "../../../machinery/outbound.ts";
import { isPublicAddress } from "../../../machinery/outbound.ts";
import { destinationOf } from "../../../worker/platform/destination.ts";

const strict = parseOptions({});
const lenient = parseOptions({ allowPrivateAddresses: true });

test.each([
  ...["0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.1", "169.254.1.1", "172.16.0.1", "192.168.0.1", "224.0.0.1"],
  ...["::", "::1", "::7f00:1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "fc00::1", "fe80::1", "not one"],
])("%s is not public", (address) => expect(isPublicAddress(address)).toBe(false));

test.each(["1.2.3.4", "172.32.0.1", "::ffff:1.2.3.4", "2600::1"])("%s is public", (address) =>
  expect(isPublicAddress(address)).toBe(true),
);

test.each(["127.0.0.1", "2130706433", "0x7f.1", "127.1", "[::1]", "[::ffff:127.0.0.1]", "LOCALHOST.", "a.localhost"])(
  "the host %s needs the operator's leave",
  (host) => {
    const target = { url: `https://${host}/` };
    expect(() => destinationOf(target, "t", strict)).toThrow("loopback or private");
    expect(destinationOf(target, "t", lenient).url).toBe(new URL(target.url).href);
  },
);

test.each(["http://example.com", "file:///a", "example.com", "", "https://user:word@example.com"])(
  "%j is always refused",
  (url) => expect(() => destinationOf({ url }, "t", lenient)).toThrow(expect.objectContaining({ fault: "refused" })),
);

const mapped = parseOptions({
  services: [
    { tenant: "*", namespace: "n", name: "s", url: "https://10.0.0.1/base/" },
    { tenant: "*", namespace: "n", name: "s", port: 8443, url: "https://10.0.0.2" },
    { namespace: "n", name: "s", tenant: "own", binding: "HOOK" },
    { namespace: "n", name: "unsaid", url: "https://10.0.0.3" },
  ],
});
const service = (tenant: string, rest: Partial<ServiceReference>, isWebhook = true) =>
  destinationOf({ service: { namespace: "n", name: "s", ...rest }, isWebhook }, tenant, mapped);

test("a route without a tenant is default's, and one for all tenants takes webhooks alone", () => {
  expect(service("default", { name: "unsaid" }, false).url).toBe("https://10.0.0.3/");
  expect(() => service("t", { name: "unsaid" })).toThrow("no address");
  expect(() => service("t", {}, false)).toThrow("no address");
  expect(service("own", {}, false).binding).toBe("HOOK");
});

test("a service goes by its most specific route, even to a private address", () => {
  expect(service("t", { path: "/a?b=c" })).toEqual({
    url: "https://10.0.0.1/base/a?b=c",
    serviceHost: "s.n.svc",
    isMapped: true,
  });
  expect(service("t", { port: 8443 }).url).toBe("https://10.0.0.2/");
  expect(service("own", { port: 8443, path: "a" })).toMatchObject({ url: "https://s.n.svc:8443/a", binding: "HOOK" });
  expect(() => service("t", { name: "other" })).toThrow("no address for service n/other:443");
});

test("a service's path stays below the operator's URL", () => {
  for (const path of ["/../x", "/%2e%2e/x", "/../basement"]) expect(() => service("t", { path })).toThrow("leads out");
  for (const path of ["@example.com", "//example.com", ".example.com"]) {
    expect(new URL(service("t", { port: 8443, path }).url).host).toBe("10.0.0.2");
  }
});

test("every fault in the options is named", () => {
  const options = { requestLog: 1, services: [{ namespace: "n", name: "s" }], nonsense: true };
  expect(() => parseOptions(JSON.stringify(options))).toThrow(
    /option requestLog: .*\noption services.0: needs either url or binding\noption nonsense: is not known/,
  );
});
