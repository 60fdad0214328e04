export { applyConfiguration } from "./apply.ts";
export { sameButForTimes, validateManagedFields, validateManagerName } from "./entries.ts";
export { forbiddenNulls } from "./nulls.ts";
export { ownersAsScale, ownersFromScale } from "./scale.ts";
export { trackUpdate } from "./update.ts";
export type { Writer } from "./writer.ts";
