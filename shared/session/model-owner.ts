// The one owner of a session's model. Extensions read it, subscribe to it, and move the session only through it.
import type { Context, Handler, Host } from "../hosts/types.ts";
import { nameOf } from "../models.ts";
import { findModel, liveModel } from "./branch.ts";
import { afterChange, type ModelChange, type SessionModel } from "./model.ts";
import { launchModel } from "./task.ts";

export interface ModelOwner {
  current(): SessionModel;
  subscribe(handler: Handler<ModelChange>): void;
  /** Keeps the primary and the thinking level. Returns false if the host refuses. */
  moveTo(ctx: Context, model: string): Promise<boolean>;
}

export function ownModel({ models }: Host): ModelOwner {
  const subscribers: Handler<ModelChange>[] = [];
  let model: SessionModel = { cause: "user" };
  let movingTo: string | undefined;
  /** A stand-in may clamp the level. Any level but the one that our move `left` is the user's new wish. */
  let thinking: { wanted: string; left: string } | undefined;

  function apply(ctx: Context, change: ModelChange): void {
    model = afterChange(model, change);
    for (const subscriber of subscribers) subscriber(ctx, change);
  }

  models.onOpen((ctx, saved) => {
    thinking = saved && { wanted: saved.thinking, left: models.thinking() };
    // Pi builds its extensions again for each session, and the launch outlives that.
    model.asked = launchModel(saved?.primary ?? liveModel(ctx));
    apply(ctx, { type: "opened", live: liveModel(ctx), primary: saved?.primary });
  });
  models.onSwitch((ctx, mover) => {
    const live = liveModel(ctx);
    const by = live === movingTo ? "router" : mover;
    if (by === "user") thinking = undefined;
    apply(ctx, { type: "switched", live, by });
  });

  return {
    current: () => model,
    subscribe: (handler) => subscribers.push(handler),
    async moveTo(ctx, name) {
      const target = findModel(ctx, name);
      if (!target) return false;
      const level = models.thinking();
      const wanted = level === thinking?.left ? thinking.wanted : level;
      movingTo = nameOf(target);
      const home = { primary: model.primary ?? movingTo, standIn: movingTo, thinking: wanted };
      const moved = await models.switchTo(target, home).catch(() => false);
      movingTo = undefined;
      if (moved) thinking = { wanted, left: models.thinking() };
      return moved;
    },
  };
}
