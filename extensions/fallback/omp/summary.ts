// Keeps an omp summary in the class, and puts its requests to the router.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import type { OmpHost } from "../../../shared/hosts/host.ts";
import type { ModelRequest, OmpReply } from "../../../shared/hosts/omp/requests.ts";
import { holdSummaries } from "../../../shared/hosts/omp/summaries.ts";
import type { Model } from "../../../shared/hosts/types.ts";
import { nameOf, sameName } from "../../../shared/models.ts";
import type { Setup } from "../../../shared/session/extension.ts";
import { cooldownInForce } from "../health.ts";
import type { SessionFailover } from "../session-failover.ts";
import { type Asked, outputLimit, routeSummary } from "../summary.ts";
import { askOnTheSide, failedReply } from "./send-once.ts";
import type { Sending } from "./watch.ts";

/** Once the router has stopped, omp goes on to its other candidates and methods. For this long, they get no request. */
const STOP_HOLDS_MS = 5000;
/** An automatic compaction retries for minutes on any words that sound passing. The real error is in the record. */
const GIVE_UP = "evenkeel: no model of the class could write the summary";

export function summariesOnOmp(
  { api: omp, onUnload }: OmpHost,
  session: AgentSession,
  { setup, failover, sending }: { setup: Setup; failover: SessionFailover; sending(): Sending },
): void {
  const { ctx } = sending();
  /** Of the automatic compaction that is under way. */
  let method: string | undefined;
  let stopped: { error: string; at: number } | undefined;
  omp.on("auto_compaction_start", ({ action }) => {
    method = action;
  });
  omp.on("auto_compaction_end", () => {
    method = undefined;
  });

  function ask(model: ModelRequest[0], [, context, options]: ModelRequest): Promise<Asked<OmpReply>> {
    const own = {
      ...options,
      // Made for the provider, since the resolver of a model would divert this request too.
      apiKey: session.modelRegistry.resolver(model.provider, {
        sessionId: session.sessionId,
        baseUrl: model.baseUrl,
        modelId: model.id,
      }),
      metadata: session.agent.metadataForProvider(model.provider),
      maxTokens: outputLimit(options?.maxTokens, model),
      fetch: undefined, // It is bound to the first model's proxy.
      maxInFlightRequests: {}, // The request that was diverted still holds its place.
    };
    return askOnTheSide(sending(), [model, context, own]);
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
      stopped && performance.now() - stopped.at < STOP_HOLDS_MS
        ? stopped
        : await routeSummary(setup, failover, summary);
    if ("reply" in outcome) return outcome.reply;
    stopped = { error: outcome.error, at: performance.now() };
    const isAutomatic = method !== undefined || session.compactionSpeculation === "running";
    return failedReply(wanted, isAutomatic ? GIVE_UP : outcome.error);
  }

  function allows(model: string): boolean {
    // A provider's own compaction cannot go to an equal, so omp's next method takes its place.
    if (method === "remote" && failover.handlesFailures() && cooldownInForce(model, Date.now())) return false;
    // A model's `compactionModel` is the user's own choice.
    return failover.mayAnswer(model) || sameName(ctx.model?.compactionModel ?? "", model);
  }

  const diverts = (model: string): boolean => failover.handlesFailures() && failover.mayAnswer(model);
  onUnload(holdSummaries(session, { allows, diverts, send, method: () => method }));
}
