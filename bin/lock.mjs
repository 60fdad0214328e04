// @ts-check
import { createHash } from "node:crypto";
import { once } from "node:events";
import { realpathSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * Locks a folder for one purpose. The lock is a listening socket, so it ends with its process, however that ends.
 * @param {string} folder
 * @param {string} purpose
 * @returns {Promise<(() => void) | undefined>} what releases the lock, or nothing if it is taken
 */
export async function tryLock(folder, purpose) {
  const name = `edgeplane-${purpose}-${createHash("sha256").update(realpathSync(folder)).digest("hex").slice(0, 20)}`;
  const address = process.platform === "linux" ? `\0${name}` : await socketFile(name);
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen(address), "listening");
    return () => void server.close();
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code === "EADDRINUSE") return undefined;
    throw error;
  }
}

/**
 * Only Linux has sockets without a file. Elsewhere a killed holder leaves one behind, on which nobody answers.
 * @param {string} name
 * @returns {Promise<string>}
 */
async function socketFile(name) {
  const path = join(tmpdir(), name);
  const probe = connect(path);
  await once(probe, "connect").catch(() => rmSync(path, { force: true }));
  probe.destroy();
  return path;
}
