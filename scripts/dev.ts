// `npm run dev`: rebuilds and reloads on every edit. Arguments go to `wrangler dev`.
import { join } from "node:path";
import { ROOT } from "./output.ts";
import { startWranglerDev } from "./wrangler-dev.ts";

const server = await startWranglerDev(join(ROOT, ".wrangler/edgeplane"), process.argv.slice(2));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, server.stop);
console.error(`\n  export KUBECONFIG=${server.kubeconfig}\n`);
await server.exited;
