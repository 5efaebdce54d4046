// Pi's events, as a Lifecycle.
import { join } from "node:path";
import { isStandIn } from "../checks.ts";
import { expandHome } from "../paths.ts";
import type { StandIn } from "../stored.ts";
import { blockedFor, liveModel, modelIn, newest } from "./session.ts";
import type { Context, Lifecycle, Message, PiApi } from "./types.ts";

export const STAND_IN_ENTRY = "evenkeel-stand-in";

export function fallbackJsonPath(): string {
  return join(expandHome(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent"), "fallback.json");
}

/** A resumed session starts on whichever model it last used. Says so if that one was only standing in. */
export function savedStandIn(ctx: Context): StandIn | undefined {
  const saved = newest(ctx.sessionManager, ({ customType }) => customType === STAND_IN_ENTRY)?.data;
  return isStandIn(saved) && saved.standIn === liveModel(ctx) ? saved : undefined;
}

/** `--model` beats the session's own model, at launch only. */
export function modelWasNamed(reason: string): boolean {
  return reason === "startup" && process.argv.some((arg) => /^--model(=|$)/.test(arg));
}

export function piLifecycle(pi: PiApi): Lifecycle {
  let named = false;
  pi.on("session_start", ({ reason }) => {
    named = modelWasNamed(reason);
  });
  return {
    onSession: (handler) => pi.on("session_start", (_, ctx) => handler(ctx)),
    onRun: (handler) => pi.on("agent_start", (_, ctx) => handler(ctx)),
    onRequest: (handler) => pi.on("before_provider_request", (_, ctx) => handler(ctx)),
    onReply: (handler) =>
      pi.on("message_end", ({ message }, ctx) => {
        if (message.role !== "assistant") return;
        // A failure that the fallback extension has hidden says `stop`, and keeps its error.
        const hidden = message.stopReason === "stop" && message.errorMessage;
        handler(ctx, (hidden ? { ...message, stopReason: "error" } : message) as Message);
      }),
    onServedBy(handler) {
      let last: string | undefined;
      pi.on("before_provider_request", () => {
        last = undefined;
      });
      pi.on("provider_stream_event", ({ data }, ctx) => {
        const model = modelIn(data);
        if (!model || model === last) return;
        last = model;
        handler(ctx, model);
      });
    },
    onSettled: (handler) => pi.on("agent_settled", (_, ctx) => handler(ctx)),
    onIdle: (handler) => pi.on("agent_settled", (_, ctx) => handler(ctx)),
    onCompacted: (handler) => pi.on("session_compact", (event, ctx) => handler(ctx, event)),
    onExit: (handler) => pi.on("session_shutdown", ({ reason }, ctx) => (reason === "quit" ? handler(ctx) : undefined)),
    vetoTools: (objection) =>
      pi.on("tool_call", ({ toolName, input }, ctx) =>
        blockedFor(objection(ctx, { tool: toolName, input: { ...input } })),
      ),
    offerSkills: (folder) => pi.on("resources_discover", () => ({ skillPaths: [folder] })),
    primary: (ctx) => (named ? undefined : savedStandIn(ctx)?.primary) ?? liveModel(ctx),
  };
}
