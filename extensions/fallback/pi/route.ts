// Pi has no fallback of its own, so here the extension does the failover.
import type { Setup } from "../../../shared/extension.ts";
import type { PiContext, PiHost } from "../../../shared/hosts/types.ts";
import { liveModel } from "../../../shared/session/branch.ts";
import { warnOnce } from "../../../shared/session/notify.ts";
import { createDriver } from "../driver.ts";
import { assess, type Reported } from "../errors/failure.ts";
import { noteAnswer } from "../health.ts";
import { createLoop, supportsLoop } from "./loop.ts";
import { watchForSilence } from "./silence.ts";

export function routeOnPi({ api: pi }: PiHost, setup: Setup): void {
  const { owner, policy } = setup;
  const driver = createDriver(setup);
  const loop = createLoop(pi, async (ctx) => void (await driver.tell(ctx, { type: "request" })));
  const applies = (ctx: PiContext): boolean => supportsLoop(ctx) && driver.route().length > 0;
  let request: { model?: string; at: number } & Omit<Reported, "text"> = { at: 0 };

  pi.on("session_start", (_, ctx) => {
    if (supportsLoop(ctx) || driver.route().length === 0) return;
    warnOnce(ctx, "this Pi is too old to fail over safely, so nothing will. Update it to 0.87 or later.");
  });
  pi.on("before_agent_start", async (_, ctx) => {
    if (applies(ctx)) await driver.tell(ctx, { type: "request" });
    if (owner.current().cause === "router") loop.engage();
  });
  pi.on("turn_start", (_, ctx) => {
    request = { model: liveModel(ctx), at: Date.now() };
  });
  pi.on("after_provider_response", ({ status, headers }) => {
    request = { ...request, status, headers };
  });
  // A wait happens here, where an abort still leaves the real error standing.
  pi.on("message_end", async ({ message }, ctx) => {
    const { model, at } = request;
    if (message.role !== "assistant" || message.stopReason === "aborted" || !model || !applies(ctx)) return;
    if (message.stopReason !== "error") {
      noteAnswer(model, at);
      return void (await driver.tell(ctx, { type: "answered", model }));
    }
    if (ctx.signal?.aborted) return;
    const failure = assess({ ...request, text: message.errorMessage ?? "" }, policy.fallback, Date.now());
    const verdict = await driver.tell(ctx, { type: "failed", model, failure });
    // This spares Pi's 14 s of retries, but would strand a queued prompt.
    if (verdict === "stop" && !ctx.hasPendingMessages()) ctx.abort();
    // An error is hidden only once another request is certain: otherwise `-p` would exit 0 with no answer.
    return verdict === "send" ? { message: loop.askAgain(message) } : undefined;
  });
  if (policy.fallback.timeout_seconds > 0) watchForSilence(pi, policy.fallback.timeout_seconds, applies);
}
