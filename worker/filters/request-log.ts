import type { Filter } from "./filter.ts";

/** One line of JSON for each request. It runs outermost, to see the final status and who the caller turned out to be. */
export const requestLog: Filter = async (c, next) => {
  const exchange = c.env;
  if (!exchange.runtime.options.requestLog || exchange.isInternal) return next();
  const began = Date.now();
  await next();
  const { verb, path } = exchange.info;
  const tenant = exchange.hasCluster ? exchange.cluster.tenant.metadata.name : exchange.info.tenant;
  const userAgent = exchange.request.headers.get("user-agent");
  console.log(
    JSON.stringify({
      tenant,
      user: exchange.user.username,
      verb,
      path,
      status: c.res.status,
      ms: Date.now() - began,
      userAgent,
    }),
  );
};
