// To omp's loop, a routed request is one stream. Inside it, each failure is put to the router and the request sent again.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import type { StreamFn } from "../../../shared/hosts/omp/internals.ts";
import { forLiveModel, type ModelRequest } from "../../../shared/hosts/omp/requests.ts";
import type { OmpContext } from "../../../shared/hosts/types.ts";
import { nameOf } from "../../../shared/models.ts";
import type { FollowedPolicy } from "../../../shared/policy/follow.ts";
import { messageOf } from "../../../shared/text/text.ts";
import type { Driver } from "../driver.ts";
import type { HeaderMap } from "../errors/stated-wait.ts";
import { attemptRequest, ompCanMend } from "./attempt.ts";

type Stream = Awaited<ReturnType<StreamFn>>;
type Event = Stream extends AsyncIterable<infer Item> ? Item : never;
type Reply = Extract<Event, { type: "error" }>["error"];

/** How often in a row omp may try a cure of its own before the router takes over. */
const OWN_TRIES = 2;

export interface Relay {
  ctx: OmpContext;
  session: AgentSession;
  driver: Driver;
  policy: FollowedPolicy;
  /** The run is to end on the error that comes next. */
  onStop(error: string): void;
}

function failedReply({ api, provider, id }: ModelRequest[0], errorMessage: string): Reply {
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

/** Cursor runs tools while it streams, and marks those calls. Asking again would run them twice. */
function hasRunTools({ content }: Reply): boolean {
  return content.some((block) =>
    Object.getOwnPropertySymbols(block).some(({ description }) => /resolved/i.test(description ?? "")),
  );
}

/** As much of omp's stream as its loop uses. */
function streamOf(events: AsyncGenerator<Event>): Stream {
  let result: Reply | undefined;
  async function* watched(): AsyncGenerator<Event> {
    for await (const event of events) {
      if (event.type === "done" || event.type === "error") result = event.type === "done" ? event.message : event.error;
      yield event;
    }
  }
  return { [Symbol.asyncIterator]: watched, result: async () => result } as unknown as Stream;
}

export function relayThrough(send: StreamFn, { ctx, session, driver, policy, onStop }: Relay): StreamFn {
  let ownTries = 0;

  function stopped(reply: Reply, error: string): Event {
    onStop(error);
    // omp takes these words for an overflow even in a quota error, and would compact.
    const errorMessage = error.replace(/too many tokens|token limit exceeded/gi, (words) => words.replaceAll(" ", "-"));
    return { type: "error", reason: "error", error: { ...reply, content: [], errorMessage } };
  }

  /** Passes one attempt's events on, and returns its failure instead of passing that. */
  async function* play(
    request: ModelRequest,
  ): AsyncGenerator<Event, { reply: Reply; headers?: HeaderMap } | undefined> {
    const askedAt = Date.now();
    try {
      const { stream, headers } = await attemptRequest(ctx, send, request, policy.current().fallback);
      for await (const event of stream) {
        if (event.type === "error" && event.error.stopReason === "error")
          return { reply: event.error, headers: headers() };
        if (event.type === "done") {
          ownTries = 0;
          driver.afterAnswer(ctx, nameOf(request[0]), askedAt);
        }
        yield event;
      }
    } catch (error) {
      if (request[2]?.signal?.aborted) throw error;
      return { reply: failedReply(request[0], messageOf(error)) }; // Such as a login that cannot be refreshed.
    }
    return undefined;
  }

  async function* relay(first: ModelRequest): AsyncGenerator<Event> {
    const signal = first[2]?.signal;
    for (let request = first; ; request = await forLiveModel(session, request)) {
      const failed = yield* play(request);
      if (!failed) return;
      const { reply, headers } = failed;
      const { errorMessage: text = "", errorStatus: status } = reply;
      const isOmps = hasRunTools(reply) || (ompCanMend(text) && ownTries++ < OWN_TRIES);
      const verdict = isOmps
        ? undefined
        : await driver.afterFailure(ctx, nameOf(request[0]), { text, status, headers }, signal);
      if (verdict?.is === "stop") return yield stopped(reply, verdict.error);
      if (verdict?.is !== "send") return yield { type: "error", reason: "error", error: reply };
      // A second start makes omp drop what the failed attempt had written.
      if (reply.content.length > 0)
        yield { type: "start", partial: { ...reply, content: [], stopReason: "stop", errorMessage: undefined } };
    }
  }

  async function* refuse(model: ModelRequest[0], error: string): AsyncGenerator<Event> {
    yield stopped(failedReply(model, error), error);
  }

  return async (...asked) => {
    const verdict = await driver.beforeRequest(ctx, asked[2]?.signal);
    if (verdict.is === "stop") return streamOf(refuse(asked[0], verdict.error));
    const request = verdict.is === "send" ? await forLiveModel(session, asked) : asked;
    return driver.handlesFailures() ? streamOf(relay(request)) : send(...request);
  };
}
