// Which model a Pi session is on, which one it belongs on, and the move between them.
import { modelWasNamed, STAND_IN_ENTRY, savedStandIn } from "../../shared/hosts/pi.ts";
import { liveModel, newest } from "../../shared/hosts/session.ts";
import type { PiApi, PiContext } from "../../shared/hosts/types.ts";
import { isThinkingLevel, nameOf, type ThinkingLevel } from "../../shared/models.ts";
import { warnOnce } from "../../shared/notify.ts";
import { announce } from "../../shared/signals.ts";
import type { StandIn } from "../../shared/stored.ts";
import { isCooling, promisedPause } from "./health.ts";
import { findModel, holds } from "./models.ts";
import type { Candidate } from "./plan.ts";

export interface Seat {
  primary(ctx: PiContext): string | undefined;
  moveTo(ctx: PiContext, model: string): Promise<boolean>;
  /** The primary has answered, or the user has chosen another: there is nothing to go back to. */
  forget(): void;
  /** Choosing the model that is already live fires no event, but leaves an entry after ours. */
  catchUp(ctx: PiContext): void;
}

function hasImages(ctx: PiContext): boolean {
  const { messages } = ctx.sessionManager.buildSessionProjection();
  return messages.some(
    (message) =>
      "content" in message && Array.isArray(message.content) && message.content.some(({ type }) => type === "image"),
  );
}

/** The models that Pi can use, of those named. The others are reported. */
export function candidatesAmong(ctx: PiContext, names: string[], now: number): Candidate[] {
  const tokens = ctx.getContextUsage()?.tokens;
  let images: boolean | undefined;
  const seesAll = (input: string[]): boolean => {
    if (input.includes("image")) return true;
    images ??= hasImages(ctx);
    return !images;
  };
  return names.flatMap((name) => {
    const found = findModel(ctx, name);
    if (!found || !ctx.modelRegistry.hasConfiguredAuth(found)) {
      warnOnce(
        ctx,
        `skipping ${name}: Pi ${found ? "has no key for it" : "does not know it"}. Run \`evenkeel check\`.`,
      );
      return [];
    }
    const model = nameOf(found);
    const fits = holds(found, tokens) && seesAll(found.input);
    return [{ model, fits, cooling: isCooling(model, now), pausedUntil: promisedPause(model, now) }];
  });
}

export function createSeat(pi: PiApi, onUserChoice: () => void): Seat {
  let away: { primary: string; thinking: ThinkingLevel } | undefined;
  /** The level as our last move left it, clamped by that model. Any other level is the user's wish. */
  let levelLeft: ThinkingLevel | undefined;
  let moving = false;

  function forget(): void {
    if (away) pi.appendEntry(STAND_IN_ENTRY, { version: 1 });
    away = undefined;
  }

  function chosenByUser(): void {
    forget();
    onUserChoice();
  }

  pi.on("session_start", ({ reason }, ctx) => {
    const saved = savedStandIn(ctx);
    levelLeft = pi.getThinkingLevel();
    away = saved && { primary: saved.primary, thinking: isThinkingLevel(saved.thinking) ? saved.thinking : levelLeft };
    if (modelWasNamed(reason)) forget();
  });
  // `source` is the same for the user and for us, but our switch fires this inside the awaited call.
  pi.on("model_select", () => (moving ? undefined : chosenByUser()));

  return {
    primary: (ctx) => away?.primary ?? liveModel(ctx),
    forget,
    catchUp(ctx) {
      if (!away) return;
      const last = newest(
        ctx.sessionManager,
        ({ type, customType }) => type === "model_change" || customType === STAND_IN_ENTRY,
      );
      // After a move in the tree, the newest entry may be one from before the hop, which names another model.
      if (last?.type === "model_change" && `${last.provider}/${last.modelId}` === liveModel(ctx)) chosenByUser();
    },
    async moveTo(ctx, name) {
      const [from, model] = [liveModel(ctx), findModel(ctx, name)];
      if (!from || !model) return false;
      if (from === name) return true;
      const level = pi.getThinkingLevel();
      const home = { primary: away?.primary ?? from, thinking: away && level === levelLeft ? away.thinking : level };
      announce(pi, { type: "switching", to: name });
      moving = true;
      const moved = await pi.setModel(model).catch(() => false);
      moving = false;
      if (!moved) {
        warnOnce(ctx, `skipping ${name}: Pi has no working key for it. Run \`evenkeel check\`.`);
        return false;
      }
      // setModel resets the level to the settings' default.
      pi.setThinkingLevel(home.thinking);
      levelLeft = pi.getThinkingLevel();
      away = home;
      pi.appendEntry<StandIn>(STAND_IN_ENTRY, { version: 1, ...home, standIn: name });
      return true;
    },
  };
}
