// omp has no hook that can keep a failed run going. It can only be given a message, just as the run ends.
import type { OmpApi, OmpContext } from "../types.ts";
import { isOlderThan } from "./version.ts";

export interface EndOfRun {
  /** `nextMessage` is asked at the end of each run. If it gives a text, the run goes on with that, hidden from the user. */
  goOnWith(nextMessage: (ctx: OmpContext) => string | undefined): void;
  /** Whether the run goes on after this `agent_end`. Every handler of one event gets the same answer. */
  isPutOff(event: object, ctx: OmpContext): boolean;
}

export function createEndOfRun(omp: OmpApi): EndOfRun {
  const answers = new WeakMap<object, boolean>();
  let nextMessage: Parameters<EndOfRun["goOnWith"]>[0] | undefined;

  function putOff(ctx: OmpContext): boolean {
    // Under -p, omp 18 would start the next turn and exit, so that a failure would look like a crash.
    if (!ctx.hasUI && isOlderThan(omp, "19")) return false;
    const content = nextMessage?.(ctx);
    if (content) omp.sendMessage({ customType: "evenkeel-retry", content, display: false }, { triggerTurn: true });
    return content !== undefined;
  }

  return {
    goOnWith(given) {
      nextMessage = given;
    },
    isPutOff(event, ctx) {
      const answer = answers.get(event) ?? putOff(ctx);
      answers.set(event, answer);
      return answer;
    },
  };
}
