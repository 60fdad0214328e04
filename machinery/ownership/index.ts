export { applyConfiguration } from "./apply.ts";
export { sameButForTimes } from "./entries.ts";
export { hasForbiddenNull } from "./nulls.ts";
export { ownersAsScale, ownersFromScale } from "./scale.ts";
export { trackUpdate } from "./update.ts";
export { MAX_MANAGER_LENGTH, validateManagedFields, validateManagerName } from "./validate.ts";
export type { Writer } from "./writer.ts";
