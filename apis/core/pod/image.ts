/** No valid reference is longer: a name of 255, a tag of 128 and a SHA-512 configuration view. */
const MAX_REFERENCE_LENGTH = 1024;
const MAX_NAME_LENGTH = 255;
const HOST = /^(?:[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*|\[[a-f\d:]+\])(?::\d+)?$/i;
const PATH_PART = /^[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*$/;
const REFERENCE = /^([^@]+?)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[a-f\d]{64}|sha384:[a-f\d]{96}|sha512:[a-f\d]{128}))?$/;
const IMAGE_ID = /^[a-f\d]{64}$/;

/** The tag and configuration view of a container image reference, or nothing if it is malformed. */
export function parseImage(image: string): { tag?: string; view?: string } | undefined {
  if (image.length > MAX_REFERENCE_LENGTH || IMAGE_ID.test(image)) return undefined;
  const [, name = "", tag, view] = REFERENCE.exec(image) ?? [];
  const parts = name.split("/");
  const path = parts.length > 1 && HOST.test(parts[0] ?? "") ? parts.slice(1) : parts;
  return name.length <= MAX_NAME_LENGTH && path.every((part) => PATH_PART.test(part)) ? { tag, view } : undefined;
}
