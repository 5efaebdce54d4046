// Watches the session's own request, and keeps omp from retrying it: its transport would for half a minute.
// One call may also send probes and a continuation. Those are omp's business, and are neither judged nor aborted.
import { setTimeout as sleep } from "node:timers/promises";
import { type Fetch, hasSpareAccount, isOutbound } from "../../../shared/hosts/omp/internals.ts";
import type { ModelRequest } from "../../../shared/hosts/omp/requests.ts";
import type { OmpContext } from "../../../shared/hosts/types.ts";
import type { Policy } from "../../../shared/policy/load.ts";
import { attempt } from "../../../shared/state/read.ts";
import { ERROR_CHARS, messageOf } from "../../../shared/text/text.ts";
import { classify, type Reported } from "../errors/failure.ts";
import { KINDS, spendsAccount } from "../errors/kinds.ts";
import { errorIn, refusalIn } from "../errors/reply.ts";
import type { Interruption } from "../interrupt.ts";
import { ownRecoveryFor } from "./own-recovery.ts";

/** The protocols for which omp takes a limit on its HTTP attempts. */
const TAKES_ATTEMPT_LIMIT = ["openai-completions", "openai-responses", "anthropic-messages"];

export interface Sending {
  ctx: OmpContext;
  settings: Policy["fallback"];
  /** Whether this omp has `maxHttpAttempts`. */
  hasAttemptLimit: boolean;
}

export interface Watch {
  /** To add to the request's own. */
  options: ModelRequest[2];
  /** What the provider said in refusing it. */
  seen: Partial<Reported>;
}

function transportRetries(status: number): boolean {
  return status === 408 || status === 429 || status >= 500;
}

export function watchRequest(
  { ctx, settings, hasAttemptLimit }: Sending,
  [model, , options]: ModelRequest,
  transport: Fetch | undefined,
  { fail }: Interruption,
): Watch {
  const seen: Watch["seen"] = {};
  const endsByItself = hasAttemptLimit && TAKES_ATTEMPT_LIMIT.includes(model.api);
  /** omp shows us the payload of our own request, and then posts it. It shows us none of a probe's. */
  let own: { is: "not yet built" | "about to be posted" } | { is: "posted"; body: unknown } = { is: "not yet built" };
  let isStreaming = false;

  function cutShort(text: string, status?: number): void {
    if (!settings.fast_path || ownRecoveryFor(model.api, text)) return;
    const { kind } = classify({ ...seen, text }, settings, Date.now());
    // omp turns to the user's next account only if the request is left to fail by itself.
    const mayTurn = (spendsAccount(kind) || kind === "rate_limit") && hasSpareAccount(ctx, model.provider);
    if (!mayTurn && (status || KINDS[kind].heals)) fail(text, status);
  }

  function onFailure(text: string, status?: number): void {
    isStreaming = false;
    // omp takes minutes to read an error of megabytes.
    if (!endsByItself || text.length >= ERROR_CHARS) attempt(() => cutShort(text, status));
  }

  /** omp has said that it will send again. Before a stream has begun, it is only looking for a way to connect. */
  function onRetry(): void {
    if (isStreaming) onFailure("Connection error: the stream ended before its answer");
  }

  const watchedFetch: Fetch = async (input, init) => {
    if (own.is === "about to be posted" && init?.method === "POST") own = { is: "posted", body: init.body };
    const sending = (transport as Fetch)(input, init);
    if (own.is !== "posted" || own.body !== init?.body) return sending;
    const response = await sending.catch((error) => {
      if (!init?.signal?.aborted) onFailure(`Connection error: ${messageOf(error)}`);
      throw error;
    });
    const { ok, status } = response;
    isStreaming = ok;
    Object.assign(seen, await refusalIn(response));
    if (transportRetries(status)) onFailure(`${status} ${seen.body || "status code (no body)"}`, status);
    return response;
  };

  const withoutRetries: Watch["options"] = {
    maxHttpAttempts: 1,
    acceptEmptyResponse: true,
    onProviderRetry(...retry) {
      options?.onProviderRetry?.(...retry);
      onRetry();
    },
    providerRetryWait(ms, signal) {
      onRetry();
      return options?.providerRetryWait?.(ms, signal) ?? sleep(ms, undefined, { signal });
    },
  };

  return {
    seen,
    options: {
      ...(transport && { fetch: watchedFetch }),
      ...(settings.fast_path && withoutRetries),
      async onPayload(...args) {
        const replacement = await options?.onPayload?.(...args);
        own = { is: "about to be posted" };
        Object.assign(seen, { body: undefined, status: undefined, headers: undefined });
        return replacement;
      },
      onSseEvent(frame, source) {
        options?.onSseEvent?.(frame, source);
        if (isOutbound(frame)) isStreaming = true;
        const { event, data } = frame;
        const mayBeError = event === "error" || event === "response.failed" || /^\{\s*"error"|"error":\s*\{/.test(data);
        const body = mayBeError && errorIn(attempt(() => JSON.parse(data)));
        if (!body) return;
        seen.body = body;
        onFailure(body.slice(0, ERROR_CHARS));
      },
    },
  };
}
