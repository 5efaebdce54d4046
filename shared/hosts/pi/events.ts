import { blockedFor, modelIn } from "../../session/branch.ts";
import type { Lifecycle, Message, PiApi } from "../types.ts";

export function piLifecycle(pi: PiApi): Lifecycle {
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
  };
}
