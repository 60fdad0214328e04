import { createServer, defineResource, forbidden, fromSchema } from "edgeplane/server";

const widgets = defineResource({
  group: "example.com",
  kind: "Widget",
  names: { plural: "widgets" },
  scope: "Cluster",
  ...fromSchema({ type: "object", properties: { size: { type: "integer", default: 3 } } }),
});

const reservedNames = {
  name: "ReservedNames",
  validate({ resource, name }) {
    if (name === "reserved") throw forbidden(resource, name, "the name is reserved");
  },
};

const server = createServer({ resources: [widgets], plugins: [reservedNames] });

export default server.worker;
export const Store = server.Store;
export { Control } from "edgeplane/server";
