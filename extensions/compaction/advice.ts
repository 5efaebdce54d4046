// When to judge, to compact and to put a compaction off: a pure state machine.
import type { Context } from "../../shared/hosts/types.ts";
import type { Policy } from "../../shared/policy/load.ts";
import {
  afterExchange,
  type Checkpoint,
  FAILED_COMPACTION_PAUSE_MS,
  type Grace,
  judgeBackoffMs,
  OBSTACLES,
  obstacleTo,
  type Pause,
  precedence,
} from "./gates.ts";
import type { Note } from "./metrics.ts";
import { floorAt, isUnfinished, type Odds, scoreOf, type Usage } from "./score.ts";

export interface Advice {
  activity: { is: "watching" | "compacting" } | { is: "judging"; usage: Usage };
  pause?: Pause;
  grace: Grace;
  /** Of this run's own last reply. */
  stopReason?: string;
  judgeFailures: number;
  lastScore?: string;
  /** For `/evenkeel`. */
  outcome: string;
}

export type AdviceEvent =
  | { type: "run" | "compacted" }
  | { type: "reply"; stopReason?: string }
  | { type: "idle"; checkpoint: Omit<Checkpoint, "stopReason"> }
  /** With `model`, `session` and `branch`, an earlier judgment no longer holds either. */
  | { type: "interrupted"; reason: "input" | "compaction" | "model" | "session" | "branch" }
  | { type: "withheld"; why: string }
  | { type: "judged"; odds: Odds }
  | { type: "unavailable"; error: string }
  | { type: "acted"; error?: string }
  /** The host is about to compact. */
  | { type: "due"; reason: string; usage?: Usage };

export interface Advised {
  advice: Advice;
  action?: "judge" | "hint" | "compact" | "defer";
  note?: Note;
}

export type Tell = (ctx: Context, event: AdviceEvent) => Advised["action"];

const WATCHING = { is: "watching" } as const;
export const FRESH: Advice = {
  activity: WATCHING,
  grace: "none",
  judgeFailures: 0,
  outcome: "nothing has been judged yet",
};

function afterIdle(before: Advice, checkpoint: Omit<Checkpoint, "stopReason">, now: number): Advised {
  const { usage } = checkpoint;
  const pause = afterExchange(before.pause, usage?.tokens);
  const quiet = checkpoint.quiet && before.activity.is !== "compacting";
  const reason = obstacleTo({ ...checkpoint, quiet, stopReason: before.stopReason }, pause, now);
  // A later run that fails cannot borrow this reply.
  const advice: Advice = { ...before, pause, grace: "none", stopReason: undefined };
  if (!reason && usage) return { advice: { ...advice, activity: { is: "judging", usage } }, action: "judge" };
  return {
    advice: { ...advice, outcome: `the last turn was not judged: ${OBSTACLES[reason ?? "unknown-usage"]}` },
    note: ["checkpoint-ineligible", { reason, contextTokens: usage?.tokens }],
  };
}

function afterJudgment(odds: Odds, usage: Usage, { mode, token_budget }: Policy["compaction"]): Advised {
  const score = scoreOf(odds);
  const floor = floorAt(usage, token_budget);
  const action = score < floor ? undefined : mode === "auto" ? "compact" : "hint";
  const advice: Advice = {
    activity: action === "compact" ? { is: "compacting" } : WATCHING,
    pause: { after: "judgment", tokens: usage.tokens, exchanges: 0 },
    grace: isUnfinished(odds) ? "before-run" : "none",
    judgeFailures: 0,
    lastScore: `last score ${score.toFixed(2)}, floor ${floor.toFixed(2)}`,
    outcome: action ? "a good checkpoint" : "not a good checkpoint",
  };
  return { advice, action, note: ["judgment", { finished: score >= floor, score, floor }] };
}

function afterInterruption(before: Advice, reason: string): Advised {
  const { activity, judgeFailures } = before;
  const kept = reason === "session" || reason === "branch" ? { ...FRESH, activity, judgeFailures } : before;
  const advice: Advice = reason === "model" ? { ...kept, grace: "none" } : kept;
  if (activity.is !== "judging") return { advice };
  const outcome = `the last judgment was cancelled (${reason})`;
  return { advice: { ...advice, activity: WATCHING, outcome }, note: ["pending-invalidated", { reason }] };
}

export function advise(advice: Advice, event: AdviceEvent, settings: Policy["compaction"], now: number): Advised {
  const { activity, grace } = advice;
  const changed = (change: Partial<Advice>, note?: Note): Advised => ({ advice: { ...advice, ...change }, note });
  switch (event.type) {
    case "run":
      return afterInterruption(
        { ...advice, stopReason: undefined, grace: grace === "before-run" ? "in-run" : grace },
        "input",
      );
    case "reply":
      return changed({ stopReason: event.stopReason });
    case "idle":
      return afterIdle(advice, event.checkpoint, now);
    case "interrupted":
      return afterInterruption(advice, event.reason);
    case "withheld":
      return changed({ activity: WATCHING, outcome: `nothing was judged: ${event.why}` });
    case "judged":
      return activity.is === "judging" ? afterJudgment(event.odds, activity.usage, settings) : { advice };
    case "unavailable": {
      const judgeFailures = advice.judgeFailures + 1;
      const pause = { after: "judge-failure", at: now, ms: judgeBackoffMs(judgeFailures) } as const;
      const outcome = `the judge was unavailable (${event.error})`;
      return changed({ activity: WATCHING, judgeFailures, pause, outcome }, [
        "judge-unavailable",
        { kind: event.error },
      ]);
    }
    case "acted": {
      if (!event.error) return changed({ activity: WATCHING });
      const pause = { after: "failed-compaction", at: now, ms: FAILED_COMPACTION_PAUSE_MS } as const;
      return changed({
        activity: WATCHING,
        pause,
        outcome: `a good checkpoint, but the host did not compact: ${event.error}`,
      });
    }
    case "compacted":
      return afterInterruption(
        { ...advice, grace: "none", pause: { after: "compaction", exchanges: 0 } },
        "compaction",
      );
    case "due": {
      const why = precedence(event.reason, settings.defer ? grace : "none", event.usage);
      const note: Note = [why ? "native-precedence" : "native-deferred", { reason: event.reason, why }];
      return {
        ...changed({ grace: why || grace === "in-run" ? "none" : grace }, note),
        action: why ? undefined : "defer",
      };
    }
  }
}
