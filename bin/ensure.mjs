// Lets every npm script work in a fresh clone: `node bin/ensure.mjs installed|built`.
import { ensureBuilt, ensureInstalled } from "./checkout.mjs";

await (process.argv[2] === "installed" ? ensureInstalled() : ensureBuilt());
