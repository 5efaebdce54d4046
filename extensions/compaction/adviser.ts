// Runs the advice for one session: asks the judge in the background, and compacts. It is loaded only on an opt-in.
import { newest } from "../../shared/hosts/branch.ts";
import { onHost } from "../../shared/hosts/connect.ts";
import { notify, warnOnce } from "../../shared/hosts/notify.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { isOptedIn, type Policy } from "../../shared/policy/load.ts";
import type { Section, Setup } from "../../shared/session/extension.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import { secretsIn } from "../../shared/text/secrets.ts";
import { errorLine, messageOf } from "../../shared/text/text.ts";
import { type Access, judgeAccess } from "./access.ts";
import { type Advice, type AdviceEvent, type Advised, advise, FRESH } from "./advice.ts";
import { fixedTokens, isQuiet, usageOf } from "./context.ts";
import { buildExcerpt, type Excerpt } from "./excerpt.ts";
import { askJudge, requestFor } from "./judge.ts";
import type { Metrics } from "./metrics.ts";
import { connectOmp } from "./omp/connect.ts";
import { connectPi } from "./pi/connect.ts";

const NO_KEY = "there is no TypeSafe key; set TYPESAFE_API_KEY, or use the host's `/login typesafe`";
const HOLDS_SECRET = "the excerpt holds a secret, so nothing is sent";
const HINT_KEY = "evenkeel-compaction";

function excerptOf(ctx: Context, access: Access | undefined): Excerpt | undefined {
  const summary = newest(ctx.sessionManager, ({ type }) => type === "compaction")?.summary;
  return buildExcerpt(ctx.sessionManager, summary, [...secretsIn(process.env), ...(access ? [access.apiKey] : [])]);
}

async function explain(
  ctx: Context,
  topic: string,
  { mode, judge_model }: Policy["compaction"],
  { lastScore, outcome }: Advice,
): Promise<string[]> {
  const access = await judgeAccess(ctx);
  const head = [`compaction: ${mode}`, lastScore, access ? outcome : `nothing is judged: ${NO_KEY}`]
    .filter(Boolean)
    .join("; ");
  if (topic !== "excerpt") return [head, "  `/evenkeel excerpt` shows what would be sent"];
  const excerpt = excerptOf(ctx, access);
  return [head, excerpt ? JSON.stringify(requestFor(excerpt, judge_model), null, 2) : HOLDS_SECRET];
}

/** Returns its lines for `/evenkeel`. */
export function startAdviser({ host, sessionModel, policy }: Setup, record: Metrics): Section {
  const settings = (): Policy["compaction"] => policy.current().compaction;
  const compactNow = onHost(host, {
    omp: ({ api }) => connectOmp(api, tell, settings().defer),
    pi: ({ api }) => connectPi(api, tell, settings().defer),
  });
  let advice = FRESH;
  let judging: AbortController | undefined;

  async function judge(ctx: Context, signal: AbortSignal): Promise<unknown> {
    const [access] = await Promise.all([judgeAccess(ctx), policy.refresh(ctx)]);
    if (signal.aborted) return;
    if (!isOptedIn(settings())) return tell(ctx, { type: "withheld", why: "the policy no longer allows it" });
    const excerpt = access && excerptOf(ctx, access);
    if (!access || !excerpt) {
      if (access) record(ctx, "coverage-ineligible", { reason: "secret" });
      else record(ctx, "checkpoint-ineligible", { reason: "no-key", contextTokens: usageOf(ctx)?.tokens });
      return tell(ctx, { type: "withheld", why: access ? HOLDS_SECRET : NO_KEY });
    }
    const started = Date.now();
    record(ctx, "judge-start");
    const judgment = await askJudge(excerpt, access, settings(), signal);
    if (signal.aborted) return;
    if ("error" in judgment) return tell(ctx, { type: "unavailable", ...judgment });
    const { odds, ...cost } = judgment;
    record(ctx, "judge-result", { apiMs: Date.now() - started, ...cost });
    return tell(ctx, isQuiet(ctx) ? { type: "judged", odds } : { type: "interrupted", reason: "input" });
  }

  async function compact(ctx: Context): Promise<void> {
    const started = Date.now();
    record(ctx, "checkpoint-compact", { contextTokens: usageOf(ctx)?.tokens });
    const error = await compactNow(ctx).then(
      () => undefined,
      (cause) => errorLine(messageOf(cause)),
    );
    record(ctx, error ? "checkpoint-failed" : "checkpoint-complete", { elapsedMs: Date.now() - started });
    tell(ctx, { type: "acted", error });
  }

  function tell(ctx: Context, event: AdviceEvent): Advised["action"] {
    const { action, note, ...next } = advise(advice, event, settings(), Date.now());
    advice = next.advice;
    if (note) record(ctx, ...note);
    if (advice.activity.is !== "judging" || action === "judge") judging?.abort();
    if (action === "judge") judging = new AbortController();
    // A replaced session's context throws when touched, and nothing here may reach the host.
    if (action === "judge" && judging) judge(ctx, judging.signal).catch(() => undefined);
    if (action === "compact") compact(ctx).catch(() => undefined);
    if (action === "hint") notify(ctx, "this is a good moment to /compact: the work looks finished.");
    if (settings().mode === "hint")
      ctx.ui.setStatus(HINT_KEY, action === "hint" ? "good moment to /compact" : undefined);
    return action;
  }

  host.onSession((ctx) => {
    tell(ctx, { type: "interrupted", reason: "session" });
    if (isHeadless(ctx)) return;
    judgeAccess(ctx)
      .then((access) => access || warnOnce(ctx, `compaction timing is idle: ${NO_KEY}.`))
      .catch(() => undefined);
  });
  sessionModel.subscribe((ctx, { type }) => type === "switched" && tell(ctx, { type: "interrupted", reason: "model" }));
  host.onRun((ctx) => void tell(ctx, { type: "run" }));
  host.onReply((ctx, { stopReason }) => void tell(ctx, { type: "reply", stopReason }));
  host.onIdle((ctx) => {
    const checkpoint = { interactive: !isHeadless(ctx), quiet: isQuiet(ctx), usage: usageOf(ctx) };
    record(ctx, "settled-idle", { contextTokens: checkpoint.usage?.tokens });
    tell(ctx, { type: "idle", checkpoint: { ...checkpoint, fixedTokens: () => fixedTokens(host.api, ctx) } });
  });
  host.onCompacted((ctx) => void tell(ctx, { type: "compacted" }));
  host.onExit((ctx) => void tell(ctx, { type: "interrupted", reason: "session" }));
  return (ctx, topic) => explain(ctx, topic, settings(), advice);
}
