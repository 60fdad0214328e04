/** workerd drops an alarm that is set for the same millisecond as the one that has just rung, and never rings again. */
export function setAlarm(storage: DurableObjectStorage, due: number, now: number): Promise<void> {
  return storage.setAlarm(Math.max(due, now + 1));
}
