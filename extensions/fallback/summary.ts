// Routes a compaction's summary as any request is routed, and leaves the session on the model that it is on.
import { usableModel } from "../../shared/hosts/branch.ts";
import { notify } from "../../shared/hosts/notify.ts";
import type { Context, Model } from "../../shared/hosts/types.ts";
import type { Setup } from "../../shared/session/extension.ts";
import { announce } from "../../shared/session/signals.ts";
import { errorLine } from "../../shared/text/text.ts";
import type { Reported } from "./errors/failure.ts";
import { createFailover, LEAVE } from "./failover.ts";
import type { SessionFailover } from "./session-failover.ts";

export interface Asked<Reply> {
  reply: Reply;
  /** Undefined for an answer. */
  failure?: Reported;
}

export interface Summary<Reply> {
  ctx: Context;
  /** The model that the host wanted. */
  model: string;
  signal?: AbortSignal;
  ask(model: Model): Promise<Asked<Reply>>;
}

/** The output limit that the host set for one model, within what another allows. */
export function outputLimit(wanted: number | undefined, { maxTokens }: Model): number | undefined {
  return wanted && Math.min(wanted, maxTokens || wanted);
}

/** Gives the last reply, or the `error` on which the router stopped. */
export async function routeSummary<Reply>(
  { host, sessionModel, policy }: Setup,
  session: SessionFailover,
  summary: Summary<Reply>,
): Promise<{ reply: Reply } | { error: string }> {
  const { ctx, signal, ask } = summary;
  let live = summary.model;
  const failover = createFailover(policy, {
    route: () => session.route() ?? [summary.model],
    live: () => live,
    followsClass: () => sessionModel.current().followsClass === true,
    async moveTo(_, to, why) {
      if (to !== live && to !== sessionModel.current().live && policy.current().fallback.notify_on_fallback)
        notify(ctx, `the summary: ${live} → ${to} (${why})`, "warning");
      live = to;
      return true;
    },
    tell: (told) =>
      announce(host.api, told.type === "giving-up" ? { type: "summary-failed", error: told.error } : told),
  });

  await policy.refresh(ctx);
  for (let verdict = await failover.beforeRequest(ctx, signal); ; ) {
    const model = usableModel(ctx, live);
    if (verdict.is === "stop" || !model) {
      const error = verdict.is === "stop" ? verdict.error : `the host cannot use ${live}`;
      notify(ctx, `no model could write the summary: ${errorLine(error)}`, "error");
      return { error };
    }
    const askedAt = Date.now();
    const { reply, failure } = await ask(model);
    if (!failure) announce(host.api, { type: "summarised", model: live });
    if (!failure && !signal?.aborted) failover.afterAnswer(live, askedAt);
    verdict = failure ? await failover.afterFailure(ctx, live, failure, signal) : LEAVE;
    if (verdict.is === "leave") return { reply };
  }
}
