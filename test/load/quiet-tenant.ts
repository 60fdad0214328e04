// Makes one get every 20 ms, in a thread of its own so that the load's clients do not delay it.
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { Ledger, LoadClient } from "./client.ts";

const PAUSE_MS = 20;

const client = new LoadClient(workerData, new Ledger());
const get = () => client.send("GET", "/api/v1/namespaces/default");
let isOver = false;
parentPort?.once("message", () => (isOver = true));
await get();
parentPort?.postMessage("ready");

const latencies: number[] = [];
const refusals = new Set<string>();
for (; !isOver; await sleep(PAUSE_MS)) {
  const began = performance.now();
  const { status, text } = await get();
  if (status !== 200) refusals.add(text);
  latencies.push(performance.now() - began);
}
client.close();
parentPort?.postMessage({ latencies, refusals });
