// One try at one model. omp's transport would retry a 429 or a 503 for half a minute; this ends it at the first refusal.
import {
  type Fetch,
  hasSpareAccount,
  isOutbound,
  nativeFetch,
  type StreamFn,
} from "../../../shared/hosts/omp/internals.ts";
import type { ModelRequest, OmpEvent, OmpReply } from "../../../shared/hosts/omp/requests.ts";
import { plainSender } from "../../../shared/hosts/omp/summaries.ts";
import type { Message, OmpContext } from "../../../shared/hosts/types.ts";
import type { Policy } from "../../../shared/policy/load.ts";
import { attempt } from "../../../shared/state/read.ts";
import { ERROR_CHARS, messageOf } from "../../../shared/text/text.ts";
import { assess, type Reported } from "../errors/failure.ts";
import { KINDS, NO_ANSWER, spendsAccount } from "../errors/kinds.ts";
import { errorIn, isNoAnswer, refusalIn } from "../errors/reply.ts";
import { createInterruption, type Interruption } from "../interrupt.ts";
import type { Asked } from "../summary.ts";
import { cureFor } from "./cures.ts";

export type OmpFailure = Required<Asked<OmpReply>>;

export function failedReply({ api, provider, id }: ModelRequest[0], errorMessage: string): OmpReply {
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
  return {
    role: "assistant",
    content: [],
    api,
    provider,
    model: id,
    usage,
    stopReason: "error",
    errorMessage,
    timestamp: Date.now(),
  };
}

function transportRetries(status: number): boolean {
  return status === 408 || status === 429 || status >= 500;
}

/** The options that watch a request, noting its failure in `seen` and ending it there. */
function watching(
  ctx: OmpContext,
  [model, , options]: ModelRequest,
  settings: Policy["fallback"],
  transport: Fetch | undefined,
  { fail }: Interruption,
  seen: Partial<Reported>,
): ModelRequest[2] {
  /** The provider has taken the request, so a second sending is a retry. */
  let wasTaken = false;

  function cut(text: string, status?: number): void {
    const { kind } = assess({ ...seen, text }, settings, Date.now());
    // omp turns to the user's next account, refreshes a login or tries a cure only if the request is left to fail by itself.
    const mayTurn = (spendsAccount(kind) || kind === "rate_limit") && hasSpareAccount(ctx, model.provider);
    wasTaken = false;
    if (settings.fast_path && !mayTurn && !cureFor(model.api, text) && (status || KINDS[kind].heals))
      fail(text, status);
  }

  function onSend(): void {
    if (wasTaken) cut("Connection error: the stream ended before its answer");
    else Object.assign(seen, { body: undefined, status: undefined, headers: undefined });
  }

  const fetch: Fetch = async (input, init) => {
    const isRequest = init?.method === "POST";
    if (isRequest) onSend();
    const response = await (transport as Fetch)(input, init).catch((error) => {
      if (!init?.signal?.aborted) cut(`Connection error: ${messageOf(error)}`);
      throw error;
    });
    const { ok, status, headers } = response;
    wasTaken = ok && /stream/.test(headers.get("content-type") ?? "");
    Object.assign(seen, await refusalIn(response));
    if (transportRetries(status)) cut(`${status} ${seen.body || "status code (no body)"}`, status);
    return response;
  };

  return {
    ...(transport && { fetch }),
    // Both stop retries of omp's own, which come after a pause.
    ...(settings.fast_path && { acceptEmptyResponse: true, providerRetryWait: async () => onSend() }),
    onSseEvent(frame, source) {
      options?.onSseEvent?.(frame, source);
      if (isOutbound(frame)) {
        onSend();
        wasTaken = true;
      }
      const mayBeError =
        frame.event === "error" || frame.event === "response.failed" || /^\{\s*"error"|"error":\s*\{/.test(frame.data);
      const body = mayBeError && errorIn(attempt(() => JSON.parse(frame.data)));
      if (!body) return;
      seen.body = body;
      cut(body.slice(0, ERROR_CHARS));
    },
  };
}

/** Passes the events of one try on, and returns its failure instead of passing that. */
export async function* attemptOnOmp(
  ctx: OmpContext,
  send: StreamFn,
  request: ModelRequest,
  settings: Policy["fallback"],
): AsyncGenerator<OmpEvent, OmpFailure | undefined> {
  const [model, context, options] = request;
  const interruption = createInterruption(options?.signal);
  const seen: Partial<Reported> = {};
  const failure = (reply: OmpReply): OmpFailure => {
    const { errorMessage: text = "", errorStatus: status = seen.status, stopDetails } = reply;
    return { reply, failure: { ...seen, text, status, stopReason: stopDetails?.type } };
  };
  try {
    const watch = watching(ctx, request, settings, options?.fetch ?? (await nativeFetch(model)), interruption, seen);
    const stream = await send(model, context, { ...options, ...watch, signal: interruption.signal });
    interruption.attach(stream, settings.timeout_seconds);
    for await (const event of stream) {
      if (event.type === "error" && event.error.stopReason === "error") return failure(event.error);
      // A pause, or a compaction on the provider's side, is no answer and no failure.
      const isEmpty =
        event.type === "done" &&
        !event.message.stopDetails &&
        isNoAnswer(event.message as Message, model.contextWindow);
      if (isEmpty && !options?.acceptEmptyResponse)
        return failure({ ...event.message, stopReason: "error", errorMessage: NO_ANSWER });
      yield event;
    }
    return undefined;
  } catch (error) {
    if (options?.signal?.aborted) throw error;
    return failure(failedReply(model, messageOf(error))); // Such as a login that cannot be refreshed.
  }
}

/** One try of a request that is not the agent's. */
export async function askOnTheSide(
  ctx: OmpContext,
  request: ModelRequest,
  settings: Policy["fallback"],
): Promise<Asked<OmpReply>> {
  const events = attemptOnOmp(ctx, await plainSender(), request, settings);
  for (let next = await events.next(); ; next = await events.next()) {
    if (next.done) return next.value ?? { reply: failedReply(request[0], "the stream ended without a reply") };
    if (next.value.type === "done") return { reply: next.value.message };
    if (next.value.type === "error") return { reply: next.value.error };
  }
}
