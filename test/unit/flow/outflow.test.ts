import { expect, test } from "vitest";
import { Outflow } from "../../../worker/endpoints/response/outflow.ts";
import { Shares } from "../../../worker/platform/shares/index.ts";

test.each([3000, 30_000, 70_000])(
  "a batch of %d bytes reaches 1,000 watchers whose clients are all behind, and cuts none of them off",
  async (length) => {
    const share = new Shares(Date.now, 5000).of("tenant");
    const packet = Uint8Array.from({ length }, (_, i) => i % 251);
    const make = async () => packet;
    const behind = new Promise((resolve) => setTimeout(resolve, 50));
    let evictions = 0;
    const received = await Promise.all(
      Array.from({ length: 1000 }, async () => {
        const parts: Buffer[] = [];
        const stream = share.openStream("watch");
        void stream.evicted.then(() => evictions++);
        const write = async (part) => {
          parts.push(Buffer.from(part));
          await behind;
        };
        const outflow = new Outflow(share, stream, { write, cut() {} });
        await outflow.send({ room: 3 * length, make, remake: make, isShared: true });
        return Buffer.concat(parts).equals(packet);
      }),
    );
    expect([evictions, received.every(Boolean)]).toEqual([0, true]);
  },
);
