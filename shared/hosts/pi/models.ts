// Following and changing a Pi session's model.
import { isThinkingLevel } from "../../models.ts";
import type { StandIn } from "../../state/stand-in.ts";
import { onModelEntry } from "../branch.ts";
import { namedModel } from "../launch-line.ts";
import type { OnUnload } from "../patches.ts";
import { readStandIn, writeStandIn } from "../stand-in.ts";
import type { Context, Handler, ModelControl, Mover, PiApi, PiContext } from "../types.ts";
import { watchUser } from "../user.ts";
import { shippedModels } from "./internals.ts";
import { readPiSettings } from "./settings.ts";

const SWITCH_OVER_RPC = /"(set|cycle)_model"|"message"\s*:\s*"\//;

function configuredModel(pi: PiApi): string | undefined {
  const { defaultProvider, defaultModel } = pi.getSettings?.() ?? readPiSettings();
  return defaultProvider && defaultModel ? `${defaultProvider}/${defaultModel}` : undefined;
}

export function piModels(pi: PiApi, onUnload: OnUnload): ModelControl {
  const user = watchUser({ onSession: (handler) => pi.on("session_start", (_, ctx) => handler(ctx)), onUnload });
  let isAway = false;

  function remember(_: Context, standIn: StandIn | undefined): void {
    if (standIn || isAway) writeStandIn(pi, standIn);
    isAway = standIn !== undefined;
  }

  function onSwitch(handler: Handler<Mover>): void {
    const hear = (chunk: Buffer | string): unknown => SWITCH_OVER_RPC.test(String(chunk)) && user.acted();
    const forgetKeys = (_: unknown, ctx: PiContext): void => (ctx.mode === "tui" ? user.forget() : undefined);
    pi.on("session_start", (_, ctx) => {
      if (ctx.mode === "rpc") {
        // Unlike `on`, this does not set stdin flowing before Pi reads it.
        process.stdin.prependListener("data", hear);
        onUnload(() => process.stdin.off("data", hear));
      }
      const stop = onModelEntry(ctx, () => {
        handler(ctx, user.couldHaveSwitched(ctx) ? "user" : "other");
        user.forget();
      });
      onUnload(stop);
    });
    pi.on("input", user.forget);
    pi.on("tool_execution_start", forgetKeys);
    pi.on("tool_call", forgetKeys);
  }

  return {
    onOpen: (handler) =>
      pi.on("session_start", ({ reason }, ctx) => {
        // `--model` beats a session's own model at launch, and is where a new session starts.
        const named = reason === "startup" || reason === "new" ? namedModel() : undefined;
        const saved = readStandIn(ctx);
        isAway = saved !== undefined;
        if (named) remember(ctx, undefined);
        handler(ctx, { named, configured: configuredModel(pi), standIn: named ? undefined : saved });
      }),
    onSwitch,
    remember,
    catalogue: (ctx) => shippedModels(ctx as PiContext),
    thinking: () => pi.getThinkingLevel(),
    async switchTo(model, thinking) {
      if (!(await pi.setModel(model as NonNullable<PiContext["model"]>))) return false;
      // setModel resets the level to the settings' default.
      if (isThinkingLevel(thinking)) pi.setThinkingLevel(thinking);
      return true;
    },
  };
}

/** A model that is a router of its own, registered by an extension. */
export function isVirtual(model: { api: string } | undefined): boolean {
  return model?.api === "pi-virtual";
}
