import { once } from "node:events";
import { expect, test } from "vitest";
import { createDialer } from "../../../cli/serve/dialer.ts";
import { createAuthority } from "../../../cli/serve/x509.ts";
import { httpsServer } from "../../support/https.ts";

test("a name that resolves to a private address is refused, even with a connection to it open", async () => {
  let calls = 0;
  using hook = await httpsServer((_, response) => response.end(String(++calls)));
  const dial = createDialer(createAuthority("front-proxy"));
  async function call(host: string, allowPrivateAddresses: boolean) {
    const carriage = { url: `https://${host}:${hook.port}`, caBundle: hook.caBundle, allowPrivateAddresses };
    const [answer] = await once(dial(carriage, {}).end(), "response");
    return String(await answer.toArray());
  }

  expect(await call("localhost", true)).toBe("1");
  await expect(call("localhost", false)).rejects.toMatchObject({ fault: "refused" });
  await expect(call("127.0.0.1", false)).rejects.toMatchObject({ fault: "refused" });
  expect(calls).toBe(1);
});
