/**
 * A set of paths, in the form that `fieldsV1` stores, so that nothing is decoded or encoded. Each key is a step: `f:NAME`,
 * `k:{KEYS}`, `v:VALUE` or `i:INDEX`. A node without keys is a member; one with children is a member if it has the key `.`.
 * Keys are sorted, nodes are shared and never changed, and the empty set is `undefined`.
 */
export type FieldSet = FieldNode | undefined;
export type FieldNode = { readonly [step: string]: FieldNode };
export type Branch = readonly [step: string, node: FieldNode];

export const MEMBER: FieldNode = Object.freeze({});

export function isMember(set: FieldSet): boolean {
  if (set === undefined) return false;
  for (const _ in set) return "." in set;
  return true;
}

function stepsOf(set: FieldSet): string[] {
  return set ? Object.keys(set).filter((step) => step !== ".") : [];
}

/** Takes over `branches`, which it sorts. */
export function assemble(member: boolean, branches: Branch[]): FieldSet {
  if (!branches.length) return member ? MEMBER : undefined;
  const node: Record<string, FieldNode> = member ? { ".": MEMBER } : {};
  for (const [step, child] of branches.sort((a, b) => (a[0] < b[0] ? -1 : 1))) node[step] = child;
  return node;
}

/** The set with each child changed; the same node if nothing did. */
export function mapChildren(
  node: FieldNode,
  member: boolean,
  change: (child: FieldNode, step: string) => FieldSet,
): FieldSet {
  const branches: Branch[] = [];
  let same = member === isMember(node);
  for (const step in node) {
    const child = node[step];
    if (step === "." || !child) continue;
    const changed = change(child, step);
    if (changed) branches.push([step, changed]);
    same &&= changed === child;
  }
  return same ? node : assemble(member, branches);
}

export function union(sets: readonly FieldSet[]): FieldSet {
  const nodes = sets.filter((set) => set !== undefined);
  if (nodes.length <= 1) return nodes[0];
  const children = new Map<string, FieldSet[]>();
  for (const node of nodes) {
    for (const step of stepsOf(node)) {
      const namesakes = children.get(step);
      if (namesakes) namesakes.push(node[step]);
      else children.set(step, [node[step]]);
    }
  }
  const branches = Array.from(children, ([step, namesakes]): Branch => [step, union(namesakes) ?? MEMBER]);
  return assemble(nodes.some(isMember), branches);
}

export function intersection(a: FieldSet, b: FieldSet): FieldSet {
  return a && b && mapChildren(a, isMember(a) && isMember(b), (child, step) => intersection(child, b[step]));
}

/** Takes away the members of `b`, but not what lies under them. */
export function difference(a: FieldSet, b: FieldSet): FieldSet {
  return a && b ? mapChildren(a, isMember(a) && !isMember(b), (child, step) => difference(child, b[step])) : a;
}

/** Takes away the field at a path and all under it. */
export function withoutField(set: FieldSet, [name, ...rest]: readonly string[]): FieldSet {
  if (name === undefined) return undefined;
  const first = `f:${name}`;
  if (!set?.[first]) return set;
  return mapChildren(set, isMember(set), (child, step) => (step === first ? withoutField(child, rest) : child));
}

/** The set of one field. */
export function fieldAt(path: readonly string[]): FieldNode {
  return path.reduceRight<FieldNode>((node, name) => ({ [`f:${name}`]: node }), MEMBER);
}

/** The steps to each member, a node's own members before those further down. */
export function* pathsOf(set: FieldSet, prefix: readonly string[] = []): Iterable<string[]> {
  const steps = stepsOf(set);
  for (const step of steps) if (isMember(set?.[step])) yield [...prefix, step];
  for (const step of steps) yield* pathsOf(set?.[step], [...prefix, step]);
}

export function hasChildren(set: FieldSet): boolean {
  for (const step in set) if (step !== ".") return true;
  return false;
}
