// One try at one model.
import { plainSender } from "../../../shared/hosts/omp/detour.ts";
import { nativeFetch, type StreamFn } from "../../../shared/hosts/omp/internals.ts";
import type { ModelRequest, OmpEvent, OmpReply } from "../../../shared/hosts/omp/requests.ts";
import type { Message } from "../../../shared/state/entries.ts";
import { isObject } from "../../../shared/state/read.ts";
import { messageOf } from "../../../shared/text/text.ts";
import type { Reported } from "../errors/failure.ts";
import { NO_ANSWER } from "../errors/kinds.ts";
import { isNoAnswer } from "../errors/reply.ts";
import { createInterruption } from "../interrupt.ts";
import type { Asked } from "../summary.ts";
import { type Sending, watchRequest } from "./watch.ts";

export type Outcome =
  /** Every event has been passed on, the last one included. */
  | { is: "over" }
  | { is: "failed"; reply: OmpReply; failure: Reported }
  /** omp threw for a reason of its own, such as its cost cap. */
  | { is: "thrown"; error: unknown };

/** What omp throws when it has no working key for a provider. */
const KEY_ERRORS = /^(Configuration|MissingApiKey|SealedCredential|OAuth\w*|AuthBroker|AwsCredentials)Error$/;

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

function isAboutTheProvider(error: unknown): boolean {
  return isObject(error) && (KEY_ERRORS.test(String(error.name)) || typeof error.status === "number");
}

/** Passes the events of one try on, and returns its failure instead of passing that. */
export async function* sendOnceOnOmp(
  sending: Sending,
  send: StreamFn,
  request: ModelRequest,
): AsyncGenerator<OmpEvent, Outcome> {
  const [model, context, options] = request;
  const interruption = createInterruption(options?.signal);
  const watch = watchRequest(sending, request, options?.fetch ?? (await nativeFetch(model)), interruption);
  const failed = (reply: OmpReply): Outcome => {
    const { errorMessage: text = "", errorStatus: status = watch.seen.status, stopDetails } = reply;
    return { is: "failed", reply, failure: { ...watch.seen, text, status, stopReason: stopDetails?.type } };
  };
  try {
    const stream = await send(model, context, { ...options, ...watch.options, signal: interruption.signal });
    interruption.attach(stream, sending.settings.timeout_seconds);
    for await (const event of stream) {
      if (event.type === "error" && event.error.stopReason === "error") return failed(event.error);
      // A pause, or a compaction on the provider's side, is no answer and no failure.
      const isEmpty =
        event.type === "done" &&
        !event.message.stopDetails &&
        isNoAnswer(event.message as Message, model.contextWindow);
      if (isEmpty && !options?.acceptEmptyResponse)
        return failed({ ...event.message, stopReason: "error", errorMessage: NO_ANSWER });
      yield event;
    }
    return { is: "over" };
  } catch (error) {
    if (options?.signal?.aborted) return { is: "thrown", error };
    // A silence may have been cut off among omp's probes, which throw.
    const text = interruption.failure() ?? (isAboutTheProvider(error) ? messageOf(error) : undefined);
    return text === undefined ? { is: "thrown", error } : failed(failedReply(model, text));
  }
}

/** One try of a request that is not the agent's. */
export async function askOnTheSide(sending: Sending, request: ModelRequest): Promise<Asked<OmpReply>> {
  const events = sendOnceOnOmp(sending, await plainSender(), request);
  let next = await events.next();
  for (; !next.done; next = await events.next()) {
    if (next.value.type === "done") return { reply: next.value.message };
    if (next.value.type === "error") return { reply: next.value.error };
  }
  const outcome = next.value;
  if (outcome.is === "thrown") throw outcome.error;
  return outcome.is === "failed" ? outcome : { reply: failedReply(request[0], "the stream ended without a reply") };
}
