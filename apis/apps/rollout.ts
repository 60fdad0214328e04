import { type FieldErrors, invalid, nonNegative } from "../../machinery/field-errors.ts";

/** A number of pods, or a percentage of them. */
type Share = number | string | undefined;

export function isZero(share: Share): boolean {
  return typeof share === "string" ? !/^-?0*[1-9]\d*%?$/.test(share) : !share;
}

export function* validateShare(share: Share, field: string): FieldErrors {
  if (typeof share !== "string") yield* nonNegative(share, field);
  else if (!/^\d+%$/.test(share)) {
    yield invalid(
      field,
      share,
      "a valid percent string must be a numeric string followed by an ending '%' (e.g. '1%',  or '93%', regex used for validation is '[0-9]+%')",
    );
  }
}

export function* validateShareOfAll(share: Share, field: string): FieldErrors {
  yield* validateShare(share, field);
  if (typeof share === "string" && /^\d+%$/.test(share) && Number.parseInt(share, 10) > 100) {
    yield invalid(field, share, "must not be greater than 100%");
  }
}

type Collisions = { status: { collisionCount?: number } };

export function* validateCollisionCount({ status: next }: Collisions, { status: previous }: Collisions): FieldErrors {
  yield* nonNegative(next.collisionCount, "status.collisionCount");
  if (previous.collisionCount !== undefined && (next.collisionCount ?? -1) < previous.collisionCount) {
    yield invalid("status.collisionCount", next.collisionCount ?? 0, "cannot be decremented");
  }
}
