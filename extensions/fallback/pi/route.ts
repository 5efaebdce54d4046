// How Pi carries out the router's steps.
import { liveModel } from "../../../shared/hosts/branch.ts";
import { warnOnce } from "../../../shared/hosts/notify.ts";
import { canFailOver, TOO_OLD } from "../../../shared/hosts/pi/abilities.ts";
import { type PiSend, wrapPiRequests } from "../../../shared/hosts/pi/internals.ts";
import { isVirtual } from "../../../shared/hosts/pi/models.ts";
import type { PiContext, PiHost } from "../../../shared/hosts/types.ts";
import type { Setup } from "../../../shared/session/extension.ts";
import { isObject } from "../../../shared/state/read.ts";
import { type FailoverSubject, LEAVE, PING, PING_SECONDS } from "../failover.ts";
import { createSessionFailover, type SessionFailover } from "../session-failover.ts";
import { afterPiGivesUp } from "./last-resort.ts";
import { createLoop } from "./loop.ts";
import { failureOf, type Seen, sendOnceOnPi } from "./send-once.ts";
import { createStopper } from "./stop.ts";
import { summariesOnPi } from "./summary.ts";

export function routeOnPi(host: PiHost, setup: Setup): SessionFailover {
  const { api: pi } = host;
  const { sessionModel, policy } = setup;
  let plainSend: PiSend | undefined;
  const ping: FailoverSubject["ping"] = async (_, model, signal) => {
    const seen: Seen = {};
    const stream =
      plainSend &&
      sendOnceOnPi(plainSend, [model as Parameters<PiSend>[0], { messages: [PING] }, { signal }], PING_SECONDS, seen);
    return stream && failureOf(await stream.result(), seen, undefined);
  };
  const failover = createSessionFailover(setup, { ping });
  const askAgain = createLoop(pi);
  const stopper = createStopper(pi);
  const deferToPi = afterPiGivesUp(pi);
  const summary = summariesOnPi(pi, setup, failover);
  /** The turn's request, until its reply has come. */
  let request: { model: string; at: number; seen: Seen; isVirtual: boolean } | undefined;
  let isUndoing = false;

  /** A switch at any of these points is early enough for the system prompt to name the right model. */
  async function prepare(ctx: PiContext): Promise<void> {
    if (canFailOver(ctx)) await failover.prepare(ctx, ctx.signal);
  }

  pi.on("session_start", async (_, ctx) => {
    if (!canFailOver(ctx) && failover.handlesFailures()) warnOnce(ctx, TOO_OLD);
    wrapPiRequests(host, ctx, (send) => (...asked) => {
      plainSend = send;
      const isTurn = request && asked[2]?.sessionId === ctx.sessionManager.getSessionId();
      if (!request || !isTurn || !failover.handlesFailures()) return summary(ctx, send, asked) ?? send(...asked);
      return sendOnceOnPi(send, asked, policy.current().fallback.timeout_seconds, request.seen);
    });
    if (failover.isMisplaced(ctx)) await prepare(ctx);
  });
  pi.on("before_agent_start", (_, ctx) => prepare(ctx));
  // This is inside the other extension's `setModel`. One that answers by switching again is stopped at the request.
  pi.on("model_select", async (_, ctx) => {
    if (sessionModel.current().cause !== "other" || isUndoing) return;
    isUndoing = true;
    await prepare(ctx).finally(() => {
      isUndoing = false;
    });
  });
  pi.on("turn_start", async (_, ctx) => {
    const verdict = canFailOver(ctx) ? await failover.beforeRequest(ctx, ctx.signal) : undefined;
    if (verdict?.is === "stop") stopper.prevent(ctx, verdict.error);
    request = { model: liveModel(ctx) ?? "", at: Date.now(), seen: {}, isVirtual: isVirtual(ctx.model) };
  });
  pi.on("before_provider_request", ({ payload }, ctx) => {
    if (!failover.route() || !canFailOver(ctx)) return undefined;
    if (!ctx.isIdle() && !failover.mayAnswer(liveModel(ctx))) stopper.prevent(ctx, `evenkeel: ${failover.objection()}`);
    // For some models Pi invites Anthropic to answer with others.
    if (!isObject(payload) || !payload.fallbacks) return undefined;
    const { fallbacks: _, ...uninviting } = payload;
    return uninviting;
  });
  pi.on("after_provider_response", ({ status, headers }) => {
    Object.assign(request?.seen ?? {}, { status, headers });
  });
  // A wait happens here, where an abort still leaves the real error standing.
  pi.on("message_end", async ({ message }, ctx) => {
    if (message.role === "toolResult") return void (await prepare(ctx));
    if (message.role !== "assistant" || !request || !canFailOver(ctx)) return undefined;
    const { model, at, seen, isVirtual } = request;
    request = undefined;
    const failure = failureOf(message, seen, ctx.model?.contextWindow);
    if (message.stopReason === "aborted" || (failure && ctx.signal?.aborted))
      return { message: stopper.explain(message) };
    if (!failure) {
      failover.afterAnswer(model, at);
      return message.stopReason === "stop" && ctx.hasPendingMessages() ? void (await prepare(ctx)) : undefined;
    }
    const wasRouted = isVirtual && message.stopReason === "error" && `${message.provider}/${message.model}` !== model;
    // A virtual model picks another when Pi retries, so its failures are Pi's first.
    if (wasRouted) return void deferToPi((later) => failover.afterFailure(later, model, failure, later.signal));
    const verdict = await failover.afterFailure(ctx, model, failure, ctx.signal);
    if (verdict.is === "stop") return { message: stopper.conclude(ctx, message, verdict.error) };
    if (verdict.is === "leave")
      deferToPi(async (later) =>
        failover.giveUpOnCompaction(later) ? failover.beforeRequest(later, later.signal) : LEAVE,
      );
    // An error is hidden only once another request is certain: otherwise `-p` would exit 0 with no answer.
    return verdict.is === "send" ? { message: askAgain({ ...message, errorMessage: failure.text }) } : undefined;
  });
  pi.on("agent_settled", () => failover.interrupt("ended"));
  return failover;
}
