/** No valid reference is longer: a name of 255, a tag of 128 and a SHA-512 digest. */
const LONGEST_REFERENCE = 1024;
const LONGEST_NAME = 255;
const HOST = /^(?:[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*|\[[a-f\d:]+\])(?::\d+)?$/i;
const PATH_PART = /^[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*$/;
const REFERENCE = /^([^@]+?)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[a-f\d]{64}|sha384:[a-f\d]{96}|sha512:[a-f\d]{128}))?$/;
const IMAGE_ID = /^[a-f\d]{64}$/;

/** The tag and digest of a container image reference, or nothing if it is malformed. */
export function parseImage(image: string): { tag?: string; digest?: string } | undefined {
  if (image.length > LONGEST_REFERENCE || IMAGE_ID.test(image)) return undefined;
  const [, name = "", tag, digest] = REFERENCE.exec(image) ?? [];
  const parts = name.split("/");
  const path = parts.length > 1 && HOST.test(parts[0] ?? "") ? parts.slice(1) : parts;
  return name.length <= LONGEST_NAME && path.every((part) => PATH_PART.test(part)) ? { tag, digest } : undefined;
}
