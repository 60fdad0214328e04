/** `spec.containers[0].name`: how Kubernetes names an unknown or a duplicate field. */
export function printPath(steps: readonly (string | number)[]): string {
  return steps.map((step, index) => (typeof step === "number" ? `[${step}]` : index ? `.${step}` : step)).join("");
}
