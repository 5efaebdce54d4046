// omp's own chains do the hopping. Here the extension guards them, hurries them, and tells the fleet what it sees.
import { followChoice } from "../../shared/hosts/omp-choice.ts";
import type { OmpApi } from "../../shared/hosts/types.ts";
import { sameName } from "../../shared/models.ts";
import { notify, warnOnce } from "../../shared/notify.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { classOf, mayAnswer } from "../../shared/policy/routes.ts";
import { announce } from "../../shared/signals.ts";
import { KINDS } from "./classify.ts";
import { assess } from "./failure.ts";
import { forgetDrops, noteAnswer, noteFailure } from "./health.ts";
import { cutRetriesShort } from "./omp-fast-path.ts";
import { guard } from "./omp-guard.ts";

/** Returns a reader of the session's primary. A subagent has its own: the model that it was launched on. */
export function guardOnOmp(omp: OmpApi, policy: Policy): () => string | undefined {
  const chosen = followChoice(omp);
  const settings = policy.fallback;
  const dropped = new Set<string>();
  guard(omp, policy, chosen);

  omp.on("session_start", (_, ctx) => {
    if (settings.fast_path) cutRetriesShort(omp, ctx, policy, chosen);
    const primary = chosen();
    if (!primary || classOf(policy, primary)?.members.includes(primary) !== false) return;
    warnOnce(ctx, `omp's chains mind letter case: spell ${primary} exactly so in the policy, or it cannot hop.`);
  });
  omp.on("message_end", ({ message }, ctx) => {
    if (message.role !== "assistant" || message.stopReason === "aborted") return;
    const model = `${message.provider}/${message.model}`;
    if (message.stopReason !== "error") {
      dropped.clear();
      return noteAnswer(model, message.timestamp);
    }
    const failure = assess({ text: message.errorMessage ?? "", status: message.errorStatus }, settings, Date.now());
    if (!KINDS[failure.kind].failOver) return;
    const { until } = noteFailure(ctx, model, failure, settings.cooldown_seconds);
    if (sameName(model, chosen() ?? model)) announce(omp, { type: "outage", reason: failure.reason, until });
    if (failure.kind === "network") dropped.add(model);
    const members = classOf(policy, model)?.members ?? [model];
    if (dropped.size >= members.length) forgetDrops(members);
  });
  omp.on("retry_fallback_applied", ({ from, to }, ctx) => {
    // The TUI shows a hop by itself.
    if (settings.notify_on_fallback && !ctx.hasUI && mayAnswer(policy, chosen() ?? from, to))
      notify(ctx, `${from} → ${to}`);
  });
  return chosen;
}
