// Runs the router for one session: shows it the world, and carries out the steps that are the same on both hosts.
import { setTimeout as sleep } from "node:timers/promises";
import type { Setup } from "../../shared/extension.ts";
import type { Context, PiContext } from "../../shared/hosts/types.ts";
import { classOf, standInsFor } from "../../shared/policy/routes.ts";
import { notify, warnOnce } from "../../shared/session/notify.ts";
import { announce } from "../../shared/session/signals.ts";
import { timestamp } from "../../shared/text/text.ts";
import { candidatesAmong } from "./candidates.ts";
import { claimTurn, cooldownOf, forgetDrops, noteFailure } from "./health.ts";
import { decide, type RouterEvent, SERVING } from "./router/router.ts";

/** `send`: the live model is the one to ask. `leave`: the host carries on in its own way. */
export type Verdict = "send" | "stop" | "leave";

export interface Driver {
  /** The models that may serve this session, the primary first; none if the policy leaves it to the host. */
  route(): string[];
  tell(ctx: PiContext, event: RouterEvent): Promise<Verdict>;
}

export function createDriver({ host, owner, policy }: Setup): Driver {
  const limits = policy.fallback;
  let state = SERVING;
  let wake: AbortController | undefined;

  function route(): string[] {
    const { primary } = owner.current();
    if (!primary || !limits.enabled) return [];
    const standIns = standInsFor(policy, primary);
    return standIns.length > 0 || classOf(policy, primary) ? [primary, ...standIns] : [];
  }

  async function move(ctx: Context, to: string, why: string): Promise<boolean> {
    const { live, primary } = owner.current();
    if (live === to) return true;
    const moved = await owner.moveTo(ctx, to);
    if (!moved) warnOnce(ctx, `skipping ${to}: the host has no working key for it. Run \`evenkeel check\`.`);
    else if (limits.notify_on_fallback) notify(ctx, `${live} → ${to} (${why})`, to === primary ? "info" : "warning");
    return moved;
  }

  async function wait(ctx: PiContext, ms: number, reason: string): Promise<void> {
    const until = Date.now() + ms;
    announce(host.api, { type: "outage", reason });
    announce(host.api, { type: "waiting", until });
    notify(ctx, `no model is ready (${reason}); waiting until ${timestamp(until)}`, "warning");
    wake = new AbortController();
    const signal = AbortSignal.any([wake.signal, ...(ctx.signal ? [ctx.signal] : [])]);
    await sleep(ms + 1, undefined, { signal }).catch(() => undefined);
  }

  async function tell(ctx: PiContext, first: RouterEvent): Promise<Verdict> {
    const passedOver = new Set<string>();
    const probed = new Set<string>();
    for (let event = first; ; ) {
      const [{ primary = "", live = "" }, now] = [owner.current(), Date.now()];
      const candidates = candidatesAmong(ctx, route(), now)
        .filter(({ model }) => !passedOver.has(model))
        .map((one) => (probed.has(one.model) ? { ...one, cooling: true } : one));
      const { step, rest, offline, ...next } = decide(state, event, { primary, live, candidates, limits, now });
      state = next.state;
      if (rest && event.type === "failed") noteFailure(ctx, event.model, event.failure, limits.cooldown_seconds);
      if (offline) {
        forgetDrops(route());
        await move(ctx, primary, "every route is unreachable");
      }
      if (!step) return "leave";
      const cooldown = cooldownOf(primary);
      if (cooldown) announce(host.api, { type: "outage", reason: cooldown.reason, until: cooldown.until });
      const reason = first.type === "failed" ? first.failure.reason : (cooldown?.reason ?? "it is ready");
      event = { type: step.action === "wait" ? "woke" : "request" };

      if (step.action === "stop") {
        announce(host.api, { type: "outage", reason: step.why, until: step.resetAt });
        const reset = step.resetAt ? `; the earliest reset is ${timestamp(step.resetAt)}` : "";
        notify(ctx, `stopping: ${step.why}${reset}`, "error");
        return "stop";
      }
      if (step.action === "wait") await wait(ctx, step.ms, reason);
      else if (state.is === "serving" && !probed.has(step.model) && !claimTurn(step.model, now)) probed.add(step.model);
      else if (
        await move(ctx, step.model, state.is === "serving" && step.model === primary ? "its cooldown is over" : reason)
      )
        return "send";
      else passedOver.add(step.model);
      if (ctx.signal?.aborted) return "leave";
    }
  }

  owner.subscribe((ctx, change) => {
    if (change.type !== "switched" || change.by !== "user") return;
    void tell(ctx as PiContext, { type: "chosen" });
    wake?.abort();
  });
  host.onSettled((ctx) => void tell(ctx as PiContext, { type: "ended" }));
  return { route, tell };
}
