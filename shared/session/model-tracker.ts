// Follows a session's model. Extensions read it here, subscribe to its changes, and move the session only through this.

import { findModel, liveModel, logsSwitches } from "../hosts/branch.ts";
import type { Host } from "../hosts/host.ts";
import type { Context, Handler, Mover } from "../hosts/types.ts";
import { nameOf } from "../models.ts";
import { processState } from "../process-state.ts";
import { claimAssignment, launchModel } from "../task/assignment.ts";
import { readLaunch } from "../task/launch.ts";
import { afterChange, type ModelChange, type SessionModel } from "./model.ts";
import { primaryAtOpening } from "./opening.ts";
import type { FollowedPolicy } from "./policy.ts";

export interface ModelTracker {
  current(): SessionModel;
  subscribe(handler: Handler<ModelChange>): void;
  /** Keeps the primary and the thinking level. Returns false if the host refuses. */
  moveTo(ctx: Context, model: string): Promise<boolean>;
}

/** What the extensions from before a reload knew. */
interface Handover {
  session: string;
  model: SessionModel;
  thinking?: { wanted: string; left: string };
}

function wasLaunchedOnClass(): boolean {
  const { task } = claimAssignment();
  return task !== undefined && readLaunch(task)?.className !== undefined;
}

export function trackModel({ models, onRequest, onUnload }: Host, policy: FollowedPolicy): ModelTracker {
  const loadedAt = Date.now();
  const handovers = processState("model-handovers", () => new WeakMap<object, Handover>());
  const subscribers: Handler<ModelChange>[] = [];
  let model: SessionModel = { cause: "user" };
  let movingTo: string | undefined;
  /** A stand-in may clamp the level. Any level but the one that our move `left` is the user's new wish. */
  let thinking: { wanted: string; left: string } | undefined;
  /** The level from before a switch that nobody chose. */
  let displacedAt: string | undefined;

  function apply(ctx: Context, change: ModelChange): void {
    model = afterChange(model, change);
    for (const subscriber of subscribers) subscriber(ctx, change);
  }

  function wantedLevel(): string {
    const level = models.thinking();
    return level === thinking?.left ? thinking.wanted : level;
  }

  function remember(ctx: Context): void {
    const { primary, live } = model;
    const isAway = primary && live && primary !== live;
    models.remember(ctx, isAway ? { primary, standIn: live, thinking: displacedAt ?? wantedLevel() } : undefined);
  }

  function switched(ctx: Context, mover: Mover): void {
    const live = liveModel(ctx);
    const by = live === movingTo ? "router" : mover;
    if (by !== "user" && live === model.live) return;
    if (by === "user") {
      thinking = undefined;
      displacedAt = undefined;
    } else if (by !== "router") displacedAt ??= wantedLevel();
    apply(ctx, { type: "switched", live, by });
    if (by === "user") remember(ctx);
  }

  /** Returns false unless this session was open before, on this same model. */
  function takeOver(ctx: Context): boolean {
    const { sessionManager } = ctx;
    const earlier = handovers.get(sessionManager);
    handovers.delete(sessionManager);
    onUnload(() => handovers.set(sessionManager, { session: sessionManager.getSessionId(), model, thinking }));
    if (earlier?.session !== sessionManager.getSessionId() || earlier.model.live !== liveModel(ctx)) return false;
    ({ model, thinking } = earlier);
    apply(ctx, {
      type: "opened",
      live: model.live,
      primary: model.primary,
      by: model.cause,
      followsClass: model.followsClass,
    });
    return true;
  }

  models.onOpen((ctx, opening) => {
    if (!model.live && takeOver(ctx)) return;
    const { standIn, named } = opening;
    const { reopened } = claimAssignment();
    const tasks = !named && reopened?.id === ctx.sessionManager.getSessionId() ? reopened.model : undefined;
    const live = liveModel(ctx);
    const primary = tasks ?? primaryAtOpening(ctx, opening, policy.current(), loadedAt);
    thinking = standIn && { wanted: standIn.thinking, left: models.thinking() };
    displacedAt = undefined;
    // Pi builds its extensions again for each session, and the launch outlives that.
    model = { ...model, asked: launchModel(primary ?? live) };
    const followsClass = !opening.asItIs && wasLaunchedOnClass();
    apply(ctx, { type: "opened", live, primary, by: standIn || tasks ? "router" : "other", followsClass });
    if (!standIn) remember(ctx);
  });
  models.onSwitch(switched);
  onRequest((ctx) => !logsSwitches(ctx) && liveModel(ctx) !== model.live && switched(ctx, "user"));

  return {
    current: () => model,
    subscribe: (handler) => subscribers.push(handler),
    async moveTo(ctx, name) {
      const target = findModel(ctx, name);
      if (!target) return false;
      const wanted = displacedAt ?? wantedLevel();
      movingTo = nameOf(target);
      const moved = await models.switchTo(target, wanted, model.primary ?? movingTo).catch(() => false);
      if (moved && !logsSwitches(ctx)) switched(ctx, "router");
      movingTo = undefined;
      if (!moved) return false;
      thinking = { wanted, left: models.thinking() };
      displacedAt = undefined;
      remember(ctx);
      return true;
    },
  };
}
