// What the adviser reads from a host.
import type { Api, Context } from "../../shared/hosts/types.ts";
import type { AdviceEvent, Tell } from "./advice.ts";
import type { Usage } from "./score.ts";

const CHARS_PER_TOKEN = 4;

export function usageOf(ctx: Context): Usage | undefined {
  const usage = ctx.getContextUsage();
  return usage?.tokens ? { tokens: usage.tokens, window: usage.contextWindow } : undefined;
}

export function isQuiet(ctx: Context): boolean {
  return ctx.isIdle() && !ctx.hasPendingMessages() && !(ctx.mode === "tui" && ctx.ui.getEditorText().trim());
}

export function fixedTokens(api: Api, ctx: Context): number {
  const active = api.getActiveTools();
  const tools = api.getAllTools().flatMap(({ name, description }) => (active.includes(name) ? description : []));
  return [ctx.getSystemPrompt(), tools].flat().join("").length / CHARS_PER_TOKEN;
}

/** Handlers for a host's events. */
export function listeners(tell: Tell): {
  interrupt(
    reason: Extract<AdviceEvent, { type: "interrupted" }>["reason"],
  ): (event: unknown, ctx: Context) => undefined;
  defer(ctx: Context, reason: string): { cancel: true } | undefined;
} {
  return {
    interrupt: (reason) => (_, ctx) => void tell(ctx, { type: "interrupted", reason }),
    defer(ctx, reason) {
      tell(ctx, { type: "interrupted", reason: "compaction" });
      return tell(ctx, { type: "due", reason, usage: usageOf(ctx) }) ? { cancel: true } : undefined;
    },
  };
}
