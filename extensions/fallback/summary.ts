// Routes a compaction's summary as any request is routed, and leaves the session on the model that it is on.
import type { Setup } from "../../shared/extension.ts";
import type { Context, Model } from "../../shared/hosts/types.ts";
import { usableModel } from "../../shared/session/branch.ts";
import { notify } from "../../shared/session/notify.ts";
import { announce } from "../../shared/session/signals.ts";
import { errorLine } from "../../shared/text/text.ts";
import type { Driver } from "./driver.ts";
import type { Reported } from "./errors/failure.ts";
import { createJourney, LEAVE } from "./journey.ts";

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
  { host, owner, policy }: Setup,
  driver: Driver,
  summary: Summary<Reply>,
): Promise<{ reply: Reply } | { error: string }> {
  const { ctx, signal, ask } = summary;
  let live = summary.model;
  const journey = createJourney(policy, {
    route: () => driver.route() ?? [summary.model],
    live: () => live,
    async moveTo(_, to, why) {
      if (to !== live && to !== owner.current().live && policy.current().fallback.notify_on_fallback)
        notify(ctx, `the summary: ${live} → ${to} (${why})`, "warning");
      live = to;
      return true;
    },
    tell: (told) => announce(host.api, told.type === "stopped" ? { type: "summary-failed", error: told.error } : told),
  });

  await policy.refresh(ctx);
  for (let verdict = await journey.beforeRequest(ctx, signal); ; ) {
    const model = usableModel(ctx, live);
    if (verdict.is === "stop" || !model) {
      const error = verdict.is === "stop" ? verdict.error : `the host cannot use ${live}`;
      notify(ctx, `no model could write the summary: ${errorLine(error)}`, "error");
      return { error };
    }
    const askedAt = Date.now();
    const { reply, failure } = await ask(model);
    if (!failure && !signal?.aborted) journey.afterAnswer(live, askedAt);
    verdict = failure ? await journey.afterFailure(ctx, live, failure, signal) : LEAVE;
    if (verdict.is === "leave") return { reply };
  }
}
