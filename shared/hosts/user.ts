// Whether a user could have made a switch of model. Neither host says who did.
import { isAmong } from "../models.ts";
import { isHeadless } from "../task/mode.ts";
import { liveModel } from "./branch.ts";
import type { Connected, Context } from "./types.ts";

/** From the key that confirms a choice to the switch, which may first refresh a login. */
const REACTION_MS = 3000;

export interface UserWatch {
  /** The user has just done something that could switch the model. */
  acted(): void;
  /** What the user last typed was meant for something else. */
  forget(): void;
  couldHaveSwitched(ctx: Context): boolean;
}

/** Such as `-p "/model provider/id"`. */
function launchLineAsksFor(model: string): boolean {
  return process.argv.some((arg) => arg.startsWith("/") && isAmong(arg.split(/\s+/).slice(1), model));
}

export function watchUser({
  onSession,
  onUnload,
}: Pick<Connected<string, unknown>, "onSession" | "onUnload">): UserWatch {
  let actedAt = Number.NEGATIVE_INFINITY;
  let stop: (() => void) | undefined;
  const acted = (): undefined => {
    actedAt = performance.now();
  };
  onSession((ctx) => {
    stop?.();
    // Enter or a shortcut; plain typing chooses nothing.
    if (ctx.mode === "tui") stop = ctx.ui.onTerminalInput((keys) => (keys < " " ? acted() : undefined));
  });
  onUnload(() => stop?.());
  return {
    acted,
    forget() {
      actedAt = Number.NEGATIVE_INFINITY;
    },
    couldHaveSwitched(ctx) {
      if (isHeadless(ctx)) return ctx.isIdle() && launchLineAsksFor(liveModel(ctx) ?? "");
      return ctx.isIdle() || performance.now() - actedAt < REACTION_MS;
    },
  };
}
