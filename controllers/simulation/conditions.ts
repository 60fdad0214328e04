export function truth(holds: boolean): string {
  return holds ? "True" : "False";
}
