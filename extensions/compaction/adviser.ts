// Judges each settled turn in the background, and acts on a yes only if nothing has happened since.
import { liveModel, newest } from "../../shared/hosts/session.ts";
import type { Context, Host } from "../../shared/hosts/types.ts";
import { notify, warnOnce } from "../../shared/notify.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { secretsIn } from "../../shared/secrets.ts";
import { errorLine, messageOf } from "../../shared/text.ts";
import { fixedTokens, isInteractive, isQuiet, judgeKey, usageOf } from "./context.ts";
import { buildExcerpt, type Excerpt } from "./excerpt.ts";
import {
  afterExchange,
  FAILED_COMPACTION_PAUSE_MS,
  type Grace,
  judgeBackoffMs,
  OBSTACLES,
  obstacleTo,
  type Pause,
  precedence,
} from "./gates.ts";
import { askJudge, requestFor } from "./judge.ts";
import type { Metrics } from "./metrics.ts";
import { floorAt, isUnfinished, scoreOf, type Usage } from "./score.ts";

const NO_KEY = "there is no TypeSafe key; set TYPESAFE_API_KEY, or use the host's `/login typesafe`";
const HOLDS_SECRET = "the excerpt holds a secret, so nothing is sent";

export interface Adviser {
  /** Cancels a judgment in flight. */
  interrupt(ctx: Context, reason: string): void;
  /** The conversation or its model is another now, so an earlier judgment no longer holds either. */
  reset(ctx: Context, reason: string): void;
  /** Whether to put off the compaction that the host is about to run. Never waits. */
  defers(ctx: Context, reason: string): boolean;
  explain(ctx: Context, topic: string): Promise<string[]>;
}

/** What holds for one conversation. */
interface Memory {
  pause?: Pause;
  grace: Grace;
  /** The model that `grace` was granted on; omp has no event for a switch. */
  judgedOn?: string;
  stopReason?: string;
  summary?: string;
  lastScore?: string;
  outcome: string;
}

function remember(ctx: Context): Memory {
  const summary = newest(ctx.sessionManager, ({ type }) => type === "compaction")?.summary;
  return { grace: "none", summary, outcome: "nothing has been judged yet" };
}

export function createAdviser(
  host: Host,
  settings: Policy["compaction"],
  record: Metrics,
  compact: (ctx: Context) => Promise<void>,
): Adviser {
  let memory: Memory = { grace: "none", outcome: "" };
  let pending: AbortController | undefined;
  let judgeFailures = 0;
  let compacting = false;

  const excerptOf = (ctx: Context, key: string | undefined): Excerpt | undefined =>
    buildExcerpt(ctx.sessionManager, memory.summary, [...secretsIn(process.env), ...(key ? [key] : [])]);

  function interrupt(ctx: Context, reason: string): void {
    if (settings.mode === "hint") ctx.ui.setStatus("evenkeel-compaction", undefined);
    if (!pending) return;
    pending.abort();
    pending = undefined;
    memory.outcome = `the last judgment was cancelled (${reason})`;
    record(ctx, "pending-invalidated", { reason });
  }

  async function act(ctx: Context, usage: Usage): Promise<void> {
    if (settings.mode === "hint") {
      ctx.ui.setStatus("evenkeel-compaction", "good moment to /compact");
      return notify(ctx, "this is a good moment to /compact: the work looks finished.");
    }
    const started = Date.now();
    record(ctx, "checkpoint-compact", { contextTokens: usage.tokens });
    compacting = true;
    try {
      await compact(ctx);
      record(ctx, "checkpoint-complete", { elapsedMs: Date.now() - started });
    } catch (error) {
      memory.pause = { after: "failed-compaction", at: Date.now(), ms: FAILED_COMPACTION_PAUSE_MS };
      memory.outcome += `, but the host did not compact: ${errorLine(messageOf(error))}`;
      record(ctx, "checkpoint-failed", { elapsedMs: Date.now() - started });
    } finally {
      compacting = false;
    }
  }

  async function judge(ctx: Context, usage: Usage, { signal }: AbortController): Promise<void> {
    const model = liveModel(ctx);
    const key = await judgeKey(ctx);
    if (signal.aborted) return;
    const excerpt = key && excerptOf(ctx, key);
    if (!key || !excerpt) {
      memory.outcome = `nothing was judged: ${key ? HOLDS_SECRET : NO_KEY}`;
      return key
        ? record(ctx, "coverage-ineligible", { reason: "secret" })
        : record(ctx, "checkpoint-ineligible", { reason: "no-key", contextTokens: usage.tokens });
    }
    const started = Date.now();
    record(ctx, "judge-start");
    const judgment = await askJudge(excerpt, key, signal);
    if (signal.aborted) return;
    if ("error" in judgment) {
      memory.pause = { after: "judge-failure", at: Date.now(), ms: judgeBackoffMs(++judgeFailures) };
      memory.outcome = `the judge was unavailable (${judgment.error})`;
      return record(ctx, "judge-unavailable", { kind: judgment.error });
    }
    judgeFailures = 0;
    const { odds, ...cost } = judgment;
    record(ctx, "judge-result", { apiMs: Date.now() - started, ...cost });
    if (liveModel(ctx) !== model || !isQuiet(ctx)) return interrupt(ctx, liveModel(ctx) === model ? "input" : "model");

    pending = undefined;
    const [score, floor] = [scoreOf(odds), floorAt(usage, settings.token_budget)];
    record(ctx, "judgment", { finished: score >= floor, score, floor });
    memory.pause = { after: "judgment", tokens: usage.tokens, exchanges: 0 };
    memory.lastScore = `last score ${score.toFixed(2)}, floor ${floor.toFixed(2)}`;
    memory.outcome = score >= floor ? "a good checkpoint" : "not a good checkpoint";
    memory.grace = isUnfinished(odds) ? "before-run" : "none";
    memory.judgedOn = model;
    if (score >= floor) await act(ctx, usage);
  }

  function consider(ctx: Context): void {
    const usage = usageOf(ctx);
    const { stopReason } = memory;
    memory.stopReason = undefined; // A later run that fails cannot borrow this reply.
    memory.pause = afterExchange(memory.pause, usage?.tokens);
    const checkpoint = {
      interactive: isInteractive(ctx),
      quiet: isQuiet(ctx) && !compacting,
      stopReason,
      usage,
      fixedTokens: () => fixedTokens(host.api, ctx),
    };
    const reason = obstacleTo(checkpoint, memory.pause, Date.now());
    record(ctx, "settled-idle", { contextTokens: usage?.tokens });
    if (reason || !usage) {
      memory.outcome = `the last turn was not judged: ${OBSTACLES[reason ?? "unknown-usage"]}`;
      record(ctx, "checkpoint-ineligible", { reason, contextTokens: usage?.tokens });
      return;
    }
    const mine = new AbortController();
    pending = mine;
    // A replaced session's context throws when touched, and nothing here may reach the host.
    judge(ctx, usage, mine)
      .catch(() => undefined)
      .finally(() => {
        if (pending === mine) pending = undefined;
      });
  }

  host.onSession((ctx) => {
    interrupt(ctx, "session");
    memory = remember(ctx);
    if (isInteractive(ctx))
      judgeKey(ctx)
        .then((key) => key || warnOnce(ctx, `compaction timing is idle: ${NO_KEY}.`))
        .catch(() => undefined);
  });
  host.onRun((ctx) => {
    interrupt(ctx, "input");
    memory.stopReason = undefined;
    if (memory.grace === "before-run") memory.grace = "in-run";
  });
  host.onReply((_, { stopReason }) => {
    memory.stopReason = stopReason;
  });
  host.onIdle((ctx) => {
    memory.grace = "none";
    consider(ctx);
  });
  host.onCompacted((ctx, { compactionEntry: { summary } }) => {
    interrupt(ctx, "compaction");
    memory = { ...memory, summary, grace: "none", pause: { after: "compaction", exchanges: 0 } };
  });
  host.onExit((ctx) => interrupt(ctx, "session"));

  return {
    interrupt,
    reset(ctx, reason) {
      interrupt(ctx, reason);
      memory.grace = "none";
      if (reason === "branch") memory = remember(ctx);
    },
    defers(ctx, reason) {
      interrupt(ctx, "compaction");
      const why = precedence(reason, memory.judgedOn === liveModel(ctx) ? memory.grace : "none", usageOf(ctx));
      if (why || memory.grace === "in-run") memory.grace = "none";
      record(ctx, why ? "native-precedence" : "native-deferred", { reason, why });
      return !why;
    },
    async explain(ctx, topic) {
      const key = await judgeKey(ctx);
      const head = [
        `compaction: ${settings.mode}`,
        memory.lastScore,
        key ? memory.outcome : `nothing is judged: ${NO_KEY}`,
      ]
        .filter(Boolean)
        .join("; ");
      if (topic !== "excerpt") return [head, "  `/evenkeel excerpt` shows what would be sent"];
      const excerpt = excerptOf(ctx, key);
      return [head, excerpt ? JSON.stringify(requestFor(excerpt), null, 2) : HOLDS_SECRET];
    },
  };
}
