// omp's transport retries a 429 or a 503 for half a minute before its chain may hop. When the hop is a ready equal,
// this ends the live model's request at the first refusal, with the provider's own error and wait.
import { nextHopIsReadyEqual } from "../../../shared/hosts/omp/chains.ts";
import {
  effectiveChains,
  endRest,
  type Fetch,
  isResting,
  nativeFetch,
  type StreamFn,
  wrapLiveRequests,
} from "../../../shared/hosts/omp/internals.ts";
import type { OmpApi, OmpContext } from "../../../shared/hosts/types.ts";
import { nameOf, parseSelector, sameName } from "../../../shared/models.ts";
import type { Policy } from "../../../shared/policy/load.ts";
import { standInsFor } from "../../../shared/policy/routes.ts";
import { findModel } from "../../../shared/session/branch.ts";
import { ERROR_CHARS, messageOf } from "../../../shared/text/text.ts";
import { holds } from "../candidates.ts";
import { KINDS } from "../errors/classify.ts";
import { assess, deservesRetry, type Reported } from "../errors/failure.ts";
import { isCooling } from "../health.ts";
import { createInterruption } from "../interrupt.ts";

type Model = Parameters<StreamFn>[0];

/** The transport sits out a stated wait of up to this long. */
const TRANSPORT_PATIENCE_MS = 60_000;

function transportRetries(status: number): boolean {
  return status === 408 || status === 429 || status >= 500;
}

async function refusalOf(response: Response): Promise<Reported> {
  const body = (await response.clone().text()).slice(0, ERROR_CHARS).trim();
  const { status } = response;
  return {
    status,
    text: `${status} ${body || "status code (no body)"}`,
    headers: Object.fromEntries(response.headers),
  };
}

export function cutRetriesShort(omp: OmpApi, ctx: OmpContext, policy: Policy, chosen: () => string | undefined): void {
  /** Models that omp might have recovered on, had we let it wait. */
  const cutShort = new Set<string>();

  function canHop(from: Model, { messages }: Parameters<StreamFn>[1]): boolean {
    const [chains, primary] = [effectiveChains(omp, ctx), chosen()];
    if (!chains || !primary) return false;
    const equals = [primary, ...standInsFor(policy, primary)];
    const lastReply = messages.findLast((message) => message.role === "assistant");
    const hasSignedThinking = lastReply?.content.some(({ type }) => /thinking/i.test(type));
    const isReadyEqual = (entry: string): boolean => {
      const model = equals.some((equal) => sameName(equal, entry)) && findModel(ctx, parseSelector(entry).model);
      if (!model || !ctx.modelRegistry.hasConfiguredAuth(model) || isCooling(entry, Date.now())) return false;
      // omp will not carry signed thinking to another of the same provider's Anthropic models.
      if (model.provider === from.provider && model.api === "anthropic-messages" && hasSignedThinking) return false;
      return holds(model, ctx.getContextUsage()?.tokens);
    };
    return nextHopIsReadyEqual({
      chains,
      primary,
      live: nameOf(from),
      isResting: (model) => isResting(ctx, model),
      isReadyEqual,
    });
  }

  wrapLiveRequests(omp, ctx, (send) => async (model, context, options) => {
    const primary = chosen();
    const guarded = primary !== undefined && standInsFor(policy, primary).length > 0;
    const transport = guarded && (options?.fetch ?? (await nativeFetch(model)));
    if (!transport) return send(model, context, options);
    const interruption = createInterruption(options?.signal);
    let attempts = 0;
    let hasOutput = false;

    function judge(reported: Reported): "leave" | "retry" | "cut" {
      const now = Date.now();
      const failure = assess(reported, policy.fallback, now);
      if (interruption.signal.aborted || hasOutput || !KINDS[failure.kind].failOver || !canHop(model, context))
        return "leave";
      if (attempts === 1 && deservesRetry(failure)) return "retry";
      const waitMs = failure.resetAt && Math.ceil(failure.resetAt - now);
      if ((waitMs ?? 0) <= TRANSPORT_PATIENCE_MS) cutShort.add(nameOf(model));
      // omp takes its cooldown from this suffix, as it does for its own errors.
      const hint = waitMs ? ` retry-after-ms=${waitMs}` : "";
      // omp takes these words for an overflow even in a quota error, and would compact instead of hopping.
      const text = reported.text.replace(/too many tokens|token limit exceeded/gi, (words) =>
        words.replaceAll(" ", "-"),
      );
      interruption.fail({ errorMessage: text + hint, errorStatus: reported.status });
      return "cut";
    }

    const watchedFetch: Fetch = async (input, init) => {
      attempts++;
      let response: Response;
      try {
        response = await transport(input, init);
      } catch (error) {
        if (judge({ text: `Connection error: ${messageOf(error)}` }) === "retry") return watchedFetch(input, init);
        throw error;
      }
      const again = transportRetries(response.status) && judge(await refusalOf(response)) === "retry";
      return again ? watchedFetch(input, init) : response;
    };

    const stream = await send(model, context, {
      ...options,
      signal: interruption.signal,
      fetch: watchedFetch,
      onSseEvent(frame, source) {
        options?.onSseEvent?.(frame, source);
        if (frame.event === "error" || frame.data.startsWith('{"error"'))
          judge({ text: frame.data.slice(0, ERROR_CHARS) });
      },
    });
    interruption.attach(stream, ({ type }) => {
      hasOutput ||= type.endsWith("_delta");
      if (type === "done") cutShort.clear();
      if (type !== "error" || cutShort.has(nameOf(model)) || canHop(model, context)) return;
      // The equal has failed too. Let omp go back to what we hurried it away from, and be patient there.
      for (const name of cutShort) endRest(ctx, name);
      cutShort.clear();
    });
    return stream;
  });
}
