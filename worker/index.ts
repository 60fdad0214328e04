import { createServer } from "./server.ts";

const server = createServer();

export default server.worker;
export const Store = server.Store;
export { Control } from "./platform/control.ts";
