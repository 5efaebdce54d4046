// Whether a settled turn is worth judging, and whether a compaction may be put off.
import type { Usage } from "./score.ts";

const LEAST_CONTEXT_TOKENS = 40_000;
const LEAST_CONVERSATION_TOKENS = 20_000;
const GROWTH = { tokens: 20_000, exchanges: 3 };
const JUDGE_BACKOFF_MS = { first: 10_000, longest: 300_000 };
export const FAILED_COMPACTION_PAUSE_MS = 60_000;
const DEFERRAL_CEILING = 0.9;

export type Pause =
  /** `tokens` is unknown just after a compaction, and is taken from the next reply. */
  | { after: "compaction" | "judgment"; tokens?: number; exchanges: number }
  | { after: "judge-failure" | "failed-compaction"; at: number; ms: number };

export interface Checkpoint {
  interactive: boolean;
  /** Idle, with nothing queued or typed. */
  quiet: boolean;
  /** Of this run's own last reply. */
  stopReason?: string;
  usage?: Usage;
  /** The system prompt and the tools, which no compaction can shrink. */
  fixedTokens(): number;
}

export const OBSTACLES = {
  "print-mode": "under -p the process is about to exit",
  "unfinished-reply": "the last run did not end with a finished reply",
  busy: "the session was busy, or input was queued or typed",
  "unknown-usage": "the size of the context is unknown",
  "small-context": `the context holds under ${LEAST_CONTEXT_TOKENS} tokens`,
  "small-conversation": `at most ${LEAST_CONVERSATION_TOKENS} tokens of the context are conversation`,
  "after-compaction": `a compaction is followed by ${GROWTH.tokens} new tokens and ${GROWTH.exchanges} exchanges`,
  "after-judgment": `a judgment is followed by ${GROWTH.tokens} new tokens or ${GROWTH.exchanges} exchanges`,
  "after-judge-failure": "the judge failed a moment ago",
  "after-failed-compaction": "a compaction failed a moment ago",
};

export function judgeBackoffMs(failuresInARow: number): number {
  return Math.min(JUDGE_BACKOFF_MS.first * 2 ** (failuresInARow - 1), JUDGE_BACKOFF_MS.longest);
}

/** The pause, one settled exchange later. */
export function afterExchange(pause: Pause | undefined, tokens: number | undefined): Pause | undefined {
  return pause && "exchanges" in pause
    ? { ...pause, tokens: pause.tokens ?? tokens, exchanges: pause.exchanges + 1 }
    : pause;
}

function isOver(pause: Pause, tokens: number, now: number): boolean {
  if ("at" in pause) return now - pause.at >= pause.ms || now < pause.at;
  const grown = tokens - (pause.tokens ?? tokens) >= GROWTH.tokens;
  const talked = pause.exchanges >= GROWTH.exchanges;
  return pause.after === "compaction" ? grown && talked : grown || talked;
}

export function obstacleTo(
  checkpoint: Checkpoint,
  pause: Pause | undefined,
  now: number,
): keyof typeof OBSTACLES | undefined {
  const { interactive, quiet, stopReason, usage } = checkpoint;
  if (!interactive) return "print-mode";
  if (stopReason !== "stop") return "unfinished-reply";
  if (!quiet) return "busy";
  if (!usage) return "unknown-usage";
  if (usage.tokens < LEAST_CONTEXT_TOKENS) return "small-context";
  if (pause && !isOver(pause, usage.tokens, now)) return `after-${pause.after}`;
  return usage.tokens - checkpoint.fixedTokens() <= LEAST_CONVERSATION_TOKENS ? "small-conversation" : undefined;
}

/** What a judgment of "unfinished" still allows: any check until the next run starts, and then one inside it. */
export type Grace = "none" | "before-run" | "in-run";

/** Why the host's compaction goes ahead, or undefined to put it off. */
export function precedence(reason: string, grace: Grace, usage: Usage | undefined): string | undefined {
  if (reason !== "threshold" && reason !== "idle") return reason;
  if (!usage?.window) return "unknown-usage";
  if (usage.tokens >= usage.window * DEFERRAL_CEILING) return "near-window";
  return grace === "none" ? "no-deferral-left" : undefined;
}
