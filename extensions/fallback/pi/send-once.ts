// One try at one model, with no retries beneath it, and with what Pi would drop of a failure kept.
import type { PiSend } from "../../../shared/hosts/pi/internals.ts";
import type { Message } from "../../../shared/state/entries.ts";
import type { Reported } from "../errors/failure.ts";
import { NO_ANSWER } from "../errors/kinds.ts";
import { errorIn, isNoAnswer, refusalIn } from "../errors/reply.ts";
import { createInterruption } from "../interrupt.ts";
import type { Reply } from "./loop.ts";

export type Seen = Pick<Reported, "status" | "headers" | "body">;

const TAKES_FETCH = /^(openai|anthropic)-/;

/** The AWS SDK retries by itself, and reads this as it sends. The agent's own commands must not inherit it. */
function withOneAwsAttempt(stream: ReturnType<PiSend>): void {
  if (process.env.AWS_MAX_ATTEMPTS) return;
  process.env.AWS_MAX_ATTEMPTS = "1";
  void stream.result().finally(() => delete process.env.AWS_MAX_ATTEMPTS);
}

export function sendOnceOnPi(
  send: PiSend,
  [model, context, options]: Parameters<PiSend>,
  silenceSeconds: number,
  seen: Seen,
): ReturnType<PiSend> {
  const interruption = createInterruption(options?.signal);
  // Pi rewords some errors, and an older one shows no headers of a failure.
  const watched: typeof fetch = async (...request) => {
    const response = await (options?.fetch ?? fetch)(...request);
    Object.assign(seen, await refusalIn(response));
    return response;
  };
  const stream = send(model, context, {
    ...options,
    signal: interruption.signal,
    maxRetries: 0,
    ...(TAKES_FETCH.test(model.api) && { fetch: watched }),
    onResponse(response, source) {
      Object.assign(seen, { status: response.status, headers: response.headers });
      return options?.onResponse?.(response, source);
    },
    // Over a WebSocket, the error frame is the only place for the status and the reset.
    onProviderStreamEvent(frame, source) {
      seen.body = errorIn(frame);
      return options?.onProviderStreamEvent?.(frame, source);
    },
  });
  if (model.api === "bedrock-converse-stream") withOneAwsAttempt(stream);
  interruption.attach(stream, silenceSeconds);
  return stream;
}

/** Undefined for an answer, and for an abort. */
export function failureOf(reply: Reply, seen: Seen, window: number | undefined): Reported | undefined {
  const stopReason = reply.rawStopReason;
  // When a WebSocket drops, Pi tries SSE.
  const wasRetried = reply.diagnostics?.some(({ details }) => details?.fallbackTransport);
  if (reply.stopReason === "error") return { ...seen, text: reply.errorMessage ?? "", stopReason, wasRetried };
  return isNoAnswer(reply as Message, window) ? { text: NO_ANSWER, stopReason } : undefined;
}
