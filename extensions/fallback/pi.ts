// Pi has no fallback of its own, so here the extension does the failover.
import { liveModel } from "../../shared/hosts/session.ts";
import type { PiApi, PiContext } from "../../shared/hosts/types.ts";
import { warnOnce } from "../../shared/notify.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { assess, type Reported } from "./failure.ts";
import { createFailover } from "./pi-failover.ts";
import { createLoop, supportsLoop } from "./pi-loop.ts";
import { watchForSilence } from "./pi-silence.ts";

/** Returns a reader of the session's primary. */
export function failOverOnPi(pi: PiApi, policy: Policy): (ctx: PiContext) => string | undefined {
  const failover = createFailover(pi, policy);
  const loop = createLoop(pi, async (ctx) => void (await failover.prepare(ctx)));
  const applies = (ctx: PiContext): boolean => supportsLoop(ctx) && failover.route(ctx).length > 0;
  let request: { model?: string; at: number } & Omit<Reported, "text"> = { at: 0 };

  pi.on("session_start", (_, ctx) => {
    if (supportsLoop(ctx) || failover.route(ctx).length === 0) return;
    warnOnce(ctx, "this Pi is too old to fail over safely, so nothing will. Update it to 0.87 or later.");
  });
  pi.on("before_agent_start", async (_, ctx) => {
    failover.newPrompt();
    if (applies(ctx) && (await failover.prepare(ctx))) loop.engage();
  });
  pi.on("turn_start", (_, ctx) => {
    request = { model: liveModel(ctx), at: Date.now() };
  });
  pi.on("after_provider_response", ({ status, headers }) => {
    request = { ...request, status, headers };
  });
  pi.on("message_end", async ({ message }, ctx) => {
    if (message.role === "user") failover.newPrompt();
    if (message.role !== "assistant" || message.stopReason === "aborted" || !request.model || !applies(ctx)) return;
    if (message.stopReason !== "error") return failover.answered(ctx, request.model, request.at);
    if (ctx.signal?.aborted) return;
    const failure = assess({ ...request, text: message.errorMessage ?? "" }, policy.fallback, Date.now());
    // An error is hidden only once another request is certain: otherwise `-p` would exit 0 with no answer.
    if (await failover.recover(ctx, request.model, failure)) return { message: loop.askAgain(message) };
  });
  if (policy.fallback.timeout_seconds > 0) watchForSilence(pi, policy.fallback.timeout_seconds, applies);

  return (ctx) => failover.route(ctx)[0] ?? liveModel(ctx);
}
