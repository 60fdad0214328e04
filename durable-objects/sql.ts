// Fragments of SQL that several tables' queries share.

/** A text parameter. Given a bare `?`, SQLite plans the statement again for each new value, which doubles a lookup. */
export const TEXT = "(? || '')";

/** A column of attributes, but empty where they are long: many rows are read at once, and labels can be a megabyte. */
export function brief(attributes: string): string {
  return `iif(octet_length(${attributes}) > 1024, '', ${attributes})`;
}
