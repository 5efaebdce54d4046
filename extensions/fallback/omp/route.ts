// omp's own chains do the hopping. Here the extension guards them, hurries them, and tells the fleet what it sees.
import type { Setup } from "../../../shared/extension.ts";
import type { OmpHost } from "../../../shared/hosts/types.ts";
import { sameName } from "../../../shared/models.ts";
import { classOf, mayAnswer } from "../../../shared/policy/routes.ts";
import { notify, warnOnce } from "../../../shared/session/notify.ts";
import { announce } from "../../../shared/session/signals.ts";
import { errorLine } from "../../../shared/text/text.ts";
import { KINDS } from "../errors/classify.ts";
import { assess } from "../errors/failure.ts";
import { forgetDrops, noteAnswer, noteFailure } from "../health.ts";
import { cutRetriesShort } from "./fast-path.ts";
import { guard } from "./guard.ts";

export function routeOnOmp({ api: omp }: OmpHost, { owner, policy }: Setup): void {
  const chosen = (): string | undefined => owner.current().primary;
  const settings = policy.fallback;
  const dropped = new Set<string>();
  guard(omp, policy, owner);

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
  omp.on("auto_retry_start", ({ delayMs, errorMessage }) => {
    if (delayMs <= 0) return;
    announce(omp, { type: "outage", reason: errorLine(errorMessage) });
    announce(omp, { type: "waiting", until: Date.now() + delayMs });
  });
}
