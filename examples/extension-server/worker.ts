// An extension API server. Its objects are computed and never stored, which no CRD can do.
import { Hono } from "hono";
import { createRemoteJWKSet, customFetch, type JWTVerifyGetKey, jwtVerify } from "jose";

type Env = { EDGEPLANE: Fetcher; TENANT: string };
type App = { Bindings: Env; Variables: { username: string } };

const GROUP = "time.example.com";
const apiVersion = `${GROUP}/v1`;
const RESOURCES = [{ name: "clocks", singularName: "clock", kind: "Clock", namespaced: false, verbs: ["get", "list"] }];
const ZONES = new Map([
  ["lisbon", "Europe/Lisbon"],
  ["nairobi", "Africa/Nairobi"],
  ["tokyo", "Asia/Tokyo"],
]);

let keys: JWTVerifyGetKey | undefined;

/** Who edgeplane says is calling. It has already authorized the request. */
async function callerOf(assertion: string, { EDGEPLANE, TENANT }: Env): Promise<string | undefined> {
  keys ??= createRemoteJWKSet(new URL(`https://edgeplane/clusters/${TENANT}/openid/v1/jwks`), {
    [customFetch]: (url) => EDGEPLANE.fetch(url),
    // A new key signs at once.
    cooldownDuration: 1000,
  });
  const { payload } = await jwtVerify(assertion, keys, {
    typ: "edgeplane-assertion+jwt",
    issuer: `edgeplane:tenant:${TENANT}`,
    audience: `apiservice:v1.${GROUP}`,
  });
  return payload.sub;
}

function clock(name: string, timeZone: string, readBy: string): object {
  const time = new Date().toLocaleTimeString("en-GB", { timeZone });
  return { apiVersion, kind: "Clock", metadata: { name }, spec: { timeZone }, status: { time, readBy } };
}

function failure(code: number, reason: string, message: string): Response {
  return Response.json(
    { apiVersion: "v1", kind: "Status", status: "Failure", code, reason, message },
    { status: code },
  );
}

export default new Hono<App>()
  .use(async (c, next) => {
    const username = await callerOf(c.req.header("edgeplane-assertion") ?? "", c.env).catch(() => undefined);
    if (!username) return failure(401, "Unauthorized", "the request has no valid assertion");
    c.set("username", username);
    return next();
  })
  .get(`/apis/${apiVersion}`, (c) =>
    c.json({ apiVersion: "v1", kind: "APIResourceList", groupVersion: apiVersion, resources: RESOURCES }),
  )
  .get(`/apis/${apiVersion}/clocks`, (c) => {
    const items = Array.from(ZONES, ([name, zone]) => clock(name, zone, c.var.username));
    return c.json({ apiVersion, kind: "ClockList", metadata: {}, items });
  })
  .get(`/apis/${apiVersion}/clocks/:name`, (c) => {
    const name = c.req.param("name");
    const zone = ZONES.get(name);
    return zone ? c.json(clock(name, zone, c.var.username)) : failure(404, "NotFound", `clock "${name}" not found`);
  })
  .notFound(() => failure(404, "NotFound", "the server could not find the requested resource"));
