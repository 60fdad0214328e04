import { core, StatusError } from "../../client/index.ts";
import type { ControllerContext } from "../context.ts";
import { finishDeletion, startPod } from "./nodes/kubelet.ts";
import { isWanted } from "./nodes/node.ts";
import type { Floor } from "./scheduler/floor.ts";
import { bind, isWaiting, survey } from "./scheduler/index.ts";
import { volume } from "./storage/claims.ts";
import { remove } from "./workloads/ownership.ts";

/**
 * Takes the scheduler's and the kubelet's steps for one pod at a time, within the caller's job. A StatefulSet waits for
 * each member in turn, and would otherwise cost a round of jobs for each, every one of which reads all the pods. The
 * simulation's jobs run one at a time, so no other gives away the same room or address meanwhile.
 */
export class Express {
  readonly #context: ControllerContext;
  #floor: Floor | undefined;

  constructor(context: ControllerContext) {
    this.#context = context;
  }

  /** Returns the pod, running if nothing is in the way. Otherwise the scheduler's and the kubelet's own jobs see to it. */
  async start(pod: core.Pod): Promise<core.Pod> {
    const context = this.#context;
    if (!isWaiting(pod)) return pod;
    this.#floor ??= await survey(context);
    const choice = this.#floor.choose(pod);
    if (!("nodeName" in choice)) return pod;
    try {
      await bind(context, pod, choice.nodeName);
      const bound = await context.client.resource(core.pods).get(pod);
      const started = await startPod(context, bound, this.#floor.podsOn(choice.nodeName));
      this.#floor.place(started, choice.nodeName);
      return started;
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      // The pod may be bound all the same.
      this.#floor = undefined;
      return pod;
    }
  }

  /** Binds a new claim, so that its pod is not seen to run before it. After a refusal, the claim's own job goes on. */
  async bindClaim({ metadata: { namespace = "", name = "", uid = "" } }: core.PersistentVolumeClaim): Promise<void> {
    await volume(this.#context, namespace, name, uid).catch((error: unknown) => {
      if (!(error instanceof StatusError)) throw error;
    });
  }

  /** Deletes a pod, and returns what is left of it, as when a finalizer holds it. */
  async stop(pod: core.Pod): Promise<core.Pod | undefined> {
    const context = this.#context;
    await remove(context, core.pods, pod);
    if (!pod.metadata.finalizers && isWanted(context, pod.spec.nodeName)) await finishDeletion(context, pod);
    const left = await context.client.resource(core.pods).getOrUndefined(pod);
    if (!left) this.#floor?.vacate(pod);
    return left;
  }
}
