// Carries out the plan on Pi: hops, waits, stops, and the way home.
import { setTimeout as sleep } from "node:timers/promises";
import { liveModel } from "../../shared/hosts/session.ts";
import type { PiApi, PiContext } from "../../shared/hosts/types.ts";
import { notify } from "../../shared/notify.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { classOf, standInsFor } from "../../shared/policy/routes.ts";
import { announce } from "../../shared/signals.ts";
import { timestamp } from "../../shared/text.ts";
import { KINDS } from "./classify.ts";
import type { Failure } from "./failure.ts";
import { claimTurn, cooldownOf, forgetDrops, isCooling, noteAnswer, noteFailure } from "./health.ts";
import { candidatesAmong, createSeat } from "./pi-seat.ts";
import { afterFailure, afterWait, CALM, isOffline, nextStep, type Outage, ranked } from "./plan.ts";

export interface Failover {
  /** The models that may serve this session, the primary first; none if the policy leaves it to Pi. */
  route(ctx: PiContext): string[];
  newPrompt(): void;
  /** Moves to the best model before a request. Returns whether the session is away from its primary. */
  prepare(ctx: PiContext): Promise<boolean>;
  answered(ctx: PiContext, model: string, askedAt: number): void;
  /** Returns whether the request should be sent again, to whichever model is now live. */
  recover(ctx: PiContext, model: string, failure: Failure): Promise<boolean>;
}

export function createFailover(pi: PiApi, policy: Policy): Failover {
  const settings = policy.fallback;
  let outage: Outage = CALM;
  /** The stand-in that was left for the primary, until the primary has answered. */
  let leftBehind: string | undefined;
  let lastAnswered: string | undefined;
  /** Aborted from the user's choice of a model until that model has been asked. */
  let userChoice = new AbortController();
  const seat = createSeat(pi, () => {
    outage = CALM;
    leftBehind = undefined;
    userChoice.abort();
  });

  function route(ctx: PiContext): string[] {
    const primary = seat.primary(ctx);
    if (!primary || !settings.enabled) return [];
    const standIns = standInsFor(policy, primary);
    return standIns.length > 0 || classOf(policy, primary) ? [primary, ...standIns] : [];
  }

  async function move(ctx: PiContext, to: string, why: string): Promise<boolean> {
    const from = liveModel(ctx);
    if (from === to) return true;
    const moved = await seat.moveTo(ctx, to);
    if (moved && settings.notify_on_fallback)
      notify(ctx, `${from} → ${to} (${why})`, to === seat.primary(ctx) ? "info" : "warning");
    return moved;
  }

  async function prepare(ctx: PiContext): Promise<boolean> {
    seat.catchUp(ctx);
    const [models, live, now] = [route(ctx), liveModel(ctx), Date.now()];
    const [primary] = models;
    if (!primary || !live || userChoice.signal.aborted) return false;
    if (live === primary && claimTurn(primary, now)) return false;
    const cooldown = cooldownOf(primary);
    if (cooldown) announce(pi, { type: "outage", reason: cooldown.reason, until: cooldown.until });
    if (live !== primary && isCooling(primary, now) && claimTurn(live, now)) return true;

    // A stand-in that works is kept over a better one, for its prompt cache.
    const candidates = ranked(candidatesAmong(ctx, [...new Set([primary, live, ...models])], now));
    for (const { model } of candidates.filter(({ model, fits }) => fits || model === live)) {
      const home = model === primary;
      // A probe is claimed only by a session that will send it, or the rest of the fleet would wait in vain.
      if (!claimTurn(model, now)) continue;
      if (!(await move(ctx, model, home ? "its cooldown is over" : (cooldown?.reason ?? "it is ready")))) continue;
      if (home) leftBehind = live;
      return true;
    }
    // Nothing is ready, and a cooldown never stops a session from trying.
    const untried = candidates.find(({ pausedUntil, fits }) => fits && !pausedUntil);
    if (untried) await move(ctx, untried.model, "no model is ready");
    return true;
  }

  /** The wait is in `message_end`, where an abort still leaves the real error standing. */
  async function wait(ctx: PiContext, ms: number, failure: Failure): Promise<void> {
    const until = Date.now() + ms;
    announce(pi, { type: "outage", reason: failure.reason });
    announce(pi, { type: "waiting", until });
    notify(ctx, `no model is ready (${failure.reason}); waiting until ${timestamp(until)}`, "warning");
    const signal = AbortSignal.any([userChoice.signal, ...(ctx.signal ? [ctx.signal] : [])]);
    await sleep(ms + 1, undefined, { signal }).catch(() => undefined);
    outage = afterWait(outage, ms, Math.max(until, Date.now()));
  }

  async function follow(ctx: PiContext, failure: Failure): Promise<boolean> {
    const refused = new Set<string>();
    while (!ctx.signal?.aborted) {
      if (userChoice.signal.aborted) return true;
      const [models, live = "", now] = [route(ctx), liveModel(ctx), Date.now()];
      const candidates = candidatesAmong(ctx, models, now).filter(({ model }) => !refused.has(model));
      if (models[0] && isOffline(outage, candidates)) {
        forgetDrops(models);
        await move(ctx, models[0], "every route is unreachable");
      }
      const step = nextStep(outage, live, candidates, settings, now);
      if (step.action === "stop") {
        announce(pi, { type: "outage", reason: step.why, until: step.resetAt });
        notify(
          ctx,
          `stopping: ${step.why}${step.resetAt ? `; the earliest reset is ${timestamp(step.resetAt)}` : ""}`,
          "error",
        );
        // This spares Pi's 14 s of retries, but would strand a queued prompt.
        if (!ctx.hasPendingMessages()) ctx.abort();
        return false;
      }
      if (step.action === "wait") await wait(ctx, step.ms, failure);
      else if (await move(ctx, step.model, failure.reason)) {
        outage = { ...outage, hops: outage.hops + Number(step.model !== live) };
        return true;
      } else refused.add(step.model);
    }
    return false;
  }

  return {
    route,
    prepare,
    newPrompt() {
      outage = CALM;
    },
    answered(ctx, model, askedAt) {
      noteAnswer(model, askedAt);
      lastAnswered = model;
      if (model !== liveModel(ctx)) return;
      outage = CALM;
      leftBehind = undefined;
      if (userChoice.signal.aborted) userChoice = new AbortController();
      if (model === seat.primary(ctx)) seat.forget();
    },
    async recover(ctx, model, failure) {
      const { failOver } = KINDS[failure.kind];
      if (model !== liveModel(ctx)) return failOver; // The user switched while the request was out.
      userChoice = new AbortController();
      const standIn = model === seat.primary(ctx) ? leftBehind : undefined;
      // An equal that cannot read another provider's conversation must not end a run that the primary would finish.
      if (failure.kind === "bad_request" && model !== seat.primary(ctx) && model !== lastAnswered) {
        outage = afterFailure(outage, model, failure);
        return follow(ctx, failure);
      }
      if (!failOver) {
        leftBehind = undefined;
        if (!standIn || failure.kind === "aborted") return false;
        // The restored primary rejects what the stand-in wrote. It rests in this process only.
        noteFailure(ctx, model, failure, settings.cooldown_seconds);
        return move(ctx, standIn, failure.reason);
      }
      outage = afterFailure(outage, model, failure);
      if (outage.failed[model]?.spent) {
        const { until } = noteFailure(ctx, model, failure, settings.cooldown_seconds);
        if (model === seat.primary(ctx)) announce(pi, { type: "outage", reason: failure.reason, until });
      }
      return follow(ctx, failure);
    },
  };
}
