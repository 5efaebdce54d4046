// Keeps an omp summary in the class, and puts its requests to the router.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import type { Setup } from "../../../shared/extension.ts";
import type { ModelRequest, OmpReply } from "../../../shared/hosts/omp/requests.ts";
import { holdSummaries } from "../../../shared/hosts/omp/summaries.ts";
import type { Model, OmpApi, OmpContext } from "../../../shared/hosts/types.ts";
import { nameOf, sameName } from "../../../shared/models.ts";
import type { Driver } from "../driver.ts";
import { type Asked, outputLimit, routeSummary } from "../summary.ts";
import { askOnTheSide, failedReply } from "./attempt.ts";

/** Once the router has stopped, omp goes on to its other candidates and methods. For this long, they get no request. */
const STOP_HOLDS_MS = 5000;
/** An automatic compaction retries for minutes on any words that sound passing. The real error is in the record. */
const GIVE_UP = "evenkeel: no model of the class could write the summary";

export function summariesOnOmp(
  omp: OmpApi,
  ctx: OmpContext,
  session: AgentSession,
  setup: Setup,
  driver: Driver,
): void {
  let isAutomatic = false;
  let stopped: { error: string; at: number } | undefined;
  omp.on("auto_compaction_start", () => {
    isAutomatic = true;
  });
  omp.on("auto_compaction_end", () => {
    isAutomatic = false;
  });

  function ask(model: ModelRequest[0], [, context, options]: ModelRequest): Promise<Asked<OmpReply>> {
    const own = {
      ...options,
      apiKey: session.modelRegistry.resolver(model, session.sessionId),
      metadata: session.agent.metadataForProvider(model.provider),
      maxTokens: outputLimit(options?.maxTokens, model),
      fetch: undefined, // It is bound to the first model's proxy.
      maxInFlightRequests: {}, // The request that was diverted still holds its place.
    };
    return askOnTheSide(ctx, [model, context, own], setup.policy.current().fallback);
  }

  async function send(...request: ModelRequest): Promise<OmpReply> {
    const [wanted, , options] = request;
    const summary = {
      ctx,
      model: nameOf(wanted),
      signal: options?.signal,
      ask: (model: Model) => ask(model as typeof wanted, request),
    };
    const outcome =
      stopped && performance.now() - stopped.at < STOP_HOLDS_MS ? stopped : await routeSummary(setup, driver, summary);
    if ("reply" in outcome) return outcome.reply;
    stopped = { error: outcome.error, at: performance.now() };
    return failedReply(wanted, isAutomatic || !session.isCompacting ? GIVE_UP : outcome.error);
  }

  const release = holdSummaries(session, {
    // A model's `compactionModel` is the user's own choice.
    allows: (model) => driver.mayAnswer(model) || sameName(ctx.model?.compactionModel ?? "", model),
    diverts: (model) => driver.handlesFailures() && driver.mayAnswer(model),
    send,
  });
  omp.on("session_shutdown", release);
}
