import { createServer } from "edgeplane/server";

const server = createServer();

export default server.worker;
export const Store = server.Store;
export { Control } from "edgeplane/server";
