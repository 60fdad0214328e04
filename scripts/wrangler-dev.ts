import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { type Administration, administer } from "../cli/serve/admin.ts";
import { writePrivate } from "../cli/serve/files.ts";
import { loadIdentity } from "../cli/serve/identity.ts";
import { type Api, apiHeaders } from "../cli/serve/local-request.ts";
import { ROOT } from "./output.ts";

export interface DevServer extends Administration {
  readonly exited: Promise<unknown>;
  stop(): Promise<unknown>;
}

export const WRANGLER = join(ROOT, "node_modules/.bin/wrangler");

/** Turns off Wrangler's own calls to Cloudflare, none of which a local run needs. */
export const WRANGLER_ENV = {
  ...process.env,
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_HIDE_BANNER: "true",
};

/** Runs `wrangler dev` over https, since Go clients drop their token over http. `args` go to Wrangler. */
export async function startWranglerDev(dataDir: string, args: readonly string[]): Promise<DevServer> {
  const { secret, ca, host } = loadIdentity({ dataDir, bindAddress: "127.0.0.1" });
  const secrets = join(dataDir, "secrets.env");
  writePrivate(secrets, `EDGEPLANE_SECRET=${secret}\n`);
  const flags = [
    ["--ip", host],
    ["--local-protocol", "https"],
    ["--https-cert-path", join(dataDir, "pki/serving.crt")],
    ["--https-key-path", join(dataDir, "pki/serving.key")],
    ["--persist-to", join(dataDir, "stores")],
    ["--env-file", secrets],
  ];
  const child = spawn(WRANGLER, ["dev", ...flags.flat(), ...args], {
    cwd: ROOT,
    env: WRANGLER_ENV,
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  });
  const exited = once(child, "exit");
  const stop = (): Promise<unknown> => {
    child.kill();
    return exited;
  };

  try {
    const port = await new Promise<number>((resolve, reject) => {
      child.on("message", (message) => {
        const { event, port } = JSON.parse(String(message));
        if (event === "DEV_SERVER_READY") resolve(port);
      });
      exited.then(() => reject(new Error("wrangler dev did not start")), reject);
    });
    const url = `https://${host}:${port}`;
    setDefaultCACertificates([...getCACertificates("default"), ca]);
    return { ...(await administer(apiAt(url), { url, ca, dataDir, secret })), exited, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function apiAt(url: string): Api {
  return async (method, path, token, body) => {
    const response = await fetch(url + path, { method, headers: apiHeaders(token), body: JSON.stringify(body) });
    return { status: response.status, text: await response.text() };
  };
}
