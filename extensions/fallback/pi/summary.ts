// A Pi summary's requests, which never reach `message_end`.
import type { PiSend } from "../../../shared/hosts/pi/internals.ts";
import { isVirtual } from "../../../shared/hosts/pi/models.ts";
import type { Model, PiApi, PiContext } from "../../../shared/hosts/types.ts";
import { nameOf } from "../../../shared/models.ts";
import type { Setup } from "../../../shared/session/extension.ts";
import type { SessionFailover } from "../session-failover.ts";
import { type Asked, outputLimit, routeSummary } from "../summary.ts";
import type { Reply } from "./loop.ts";
import { failureOf, type Seen, sendOnceOnPi } from "./send-once.ts";

/** Returns the function that sends a request if it is a summary's, and otherwise gives undefined. */
export function summariesOnPi(
  pi: PiApi,
  setup: Setup,
  failover: SessionFailover,
): (ctx: PiContext, send: PiSend, request: Parameters<PiSend>) => ReturnType<PiSend> | undefined {
  let isCompacting = false;
  const mark = (value: boolean) => (): undefined => {
    isCompacting = value;
  };
  pi.on("session_before_compact", mark(true));
  pi.on("session_compact", mark(false));
  pi.on("session_compact_failed", mark(false));
  // An older Pi lets a summary outlive its session, whose API then throws when touched.
  const session = new AbortController();
  pi.on("session_shutdown", () => session.abort());

  return (ctx, send, [wanted, context, options]) => {
    const isRouted =
      isCompacting && failover.handlesFailures() && failover.mayAnswer(nameOf(wanted)) && !isVirtual(wanted);
    if (!isRouted || options?.sessionId === ctx.sessionManager.getSessionId()) return undefined;

    const signal = AbortSignal.any([session.signal, ...(options?.signal ? [options.signal] : [])]);

    async function ask(model: Model): Promise<Asked<Reply>> {
      // An older Pi has already put the wanted model's credentials into the options.
      const { apiKey: _key, headers: _headers, env: _env, ...general } = options ?? {};
      const maxTokens = outputLimit(options?.maxTokens, model);
      const own = nameOf(model) === nameOf(wanted) ? options : { ...general, maxTokens };
      const seen: Seen = {};
      const silence = setup.policy.current().fallback.timeout_seconds;
      const reply = await sendOnceOnPi(
        send,
        [model as typeof wanted, context, { ...own, signal }],
        silence,
        seen,
      ).result();
      return { reply, failure: failureOf(reply, seen, undefined) };
    }

    // An error that is thrown is one that Pi does not retry.
    const result = routeSummary(setup, failover, { ctx, model: nameOf(wanted), signal, ask }).then((outcome) =>
      "error" in outcome ? Promise.reject(new Error(outcome.error)) : outcome.reply,
    );
    result.catch(() => undefined); // Pi may have stopped listening.
    async function* events(): AsyncGenerator<object> {
      const reply = await result;
      yield reply.errorMessage
        ? { type: "error", reason: reply.stopReason, error: reply }
        : { type: "done", reason: reply.stopReason, message: reply };
    }
    return { result: () => result, [Symbol.asyncIterator]: events } as unknown as ReturnType<PiSend>;
  };
}
