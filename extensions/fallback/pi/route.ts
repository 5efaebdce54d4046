// How Pi carries out the router's steps.
import type { Setup } from "../../../shared/extension.ts";
import { canFailOver, TOO_OLD } from "../../../shared/hosts/pi/abilities.ts";
import type { PiContext, PiHost } from "../../../shared/hosts/types.ts";
import { liveModel } from "../../../shared/session/branch.ts";
import { warnOnce } from "../../../shared/session/notify.ts";
import { isRecord } from "../../../shared/state/read.ts";
import { createDriver, type Driver } from "../driver.ts";
import type { Reported } from "../errors/failure.ts";
import { createLoop } from "./loop.ts";
import { watchForSilence } from "./silence.ts";
import { createStopper } from "./stop.ts";

export function routeOnPi({ api: pi }: PiHost, setup: Setup): Driver {
  const { owner, policy } = setup;
  const driver = createDriver(setup);
  const askAgain = createLoop(pi);
  const stopper = createStopper(pi);
  let request: { model?: string; at: number } & Omit<Reported, "text"> = { at: 0 };
  let isUndoing = false;

  /** A switch at any of these points is early enough for the system prompt to name the right model. */
  async function prepare(ctx: PiContext): Promise<void> {
    if (canFailOver(ctx)) await driver.prepare(ctx, ctx.signal);
  }

  pi.on("session_start", async (_, ctx) => {
    if (!canFailOver(ctx) && driver.handlesFailures()) warnOnce(ctx, TOO_OLD);
    if (driver.isMisplaced(ctx)) await prepare(ctx);
  });
  pi.on("before_agent_start", (_, ctx) => prepare(ctx));
  // This is inside the other extension's `setModel`. One that answers by switching again is stopped at the request.
  pi.on("model_select", async (_, ctx) => {
    if (owner.current().cause !== "other" || isUndoing) return;
    isUndoing = true;
    await prepare(ctx).finally(() => {
      isUndoing = false;
    });
  });
  pi.on("turn_start", async (_, ctx) => {
    const verdict = canFailOver(ctx) ? await driver.beforeRequest(ctx, ctx.signal) : undefined;
    if (verdict?.is === "stop") stopper.prevent(ctx, verdict.error);
    request = { model: liveModel(ctx), at: Date.now() };
  });
  pi.on("before_provider_request", ({ payload }, ctx) => {
    if (!driver.route() || !canFailOver(ctx)) return undefined;
    if (!ctx.isIdle() && !driver.mayAnswer(liveModel(ctx))) stopper.prevent(ctx, `evenkeel: ${driver.objection()}`);
    // For some models Pi invites Anthropic to answer with others.
    if (!isRecord(payload) || !payload.fallbacks) return undefined;
    const { fallbacks: _, ...uninviting } = payload;
    return uninviting;
  });
  pi.on("after_provider_response", ({ status, headers }) => {
    request = { ...request, status, headers };
  });
  // A wait happens here, where an abort still leaves the real error standing.
  pi.on("message_end", async ({ message }, ctx) => {
    const { model, at } = request;
    if (message.role === "toolResult") return void (await prepare(ctx));
    if (message.role !== "assistant" || !model || !canFailOver(ctx)) return undefined;
    if (message.stopReason !== "error" && message.stopReason !== "aborted") {
      driver.afterAnswer(ctx, model, at);
      return message.stopReason === "stop" && ctx.hasPendingMessages() ? void (await prepare(ctx)) : undefined;
    }
    if (message.stopReason === "aborted" || ctx.signal?.aborted) return { message: stopper.explain(message) };
    const verdict = await driver.afterFailure(ctx, model, { ...request, text: message.errorMessage ?? "" }, ctx.signal);
    if (verdict.is === "stop") return { message: stopper.conclude(ctx, message, verdict.error) };
    // An error is hidden only once another request is certain: otherwise `-p` would exit 0 with no answer.
    return verdict.is === "send" ? { message: askAgain(message) } : undefined;
  });
  pi.on("agent_settled", (_, ctx) => driver.reset(ctx));
  watchForSilence(pi, () => (driver.handlesFailures() ? policy.current().fallback.timeout_seconds : 0));
  return driver;
}
