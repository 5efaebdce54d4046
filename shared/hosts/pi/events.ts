// Pi's events, as a Lifecycle.
import { join } from "node:path";
import { nameOf } from "../../models.ts";
import type { Message } from "../../state/entries.ts";
import { activityOf, blockedFor, modelIn, replacedBy, textOf } from "../branch.ts";
import { followCalls } from "../calls.ts";
import { cancelledFor } from "../notify.ts";
import type { Activity, Context, Lifecycle, PiApi, Served } from "../types.ts";

/** Each line starts with its file, from the folder that was searched. */
function filesMatched(folder: unknown, text: string): string[] {
  return (text.match(/^.+?(?=:\d+: |-\d+- )/gm) ?? []).map((file) => join(String(folder ?? ""), file));
}

export function piLifecycle(pi: PiApi): Lifecycle {
  return {
    onSession: (handler) => pi.on("session_start", (_, ctx) => handler(ctx)),
    onRun: (handler) => pi.on("agent_start", (_, ctx) => handler(ctx)),
    // Whatever this handler returned would be sent in place of the request.
    onRequest: (handler) => pi.on("before_provider_request", (_, ctx) => void handler(ctx)),
    onReply: (handler) =>
      pi.on("message_end", ({ message }, ctx) => {
        if (message.role !== "assistant") return;
        // A failure that the fallback extension has hidden says `stop`, and keeps its error.
        const hidden = message.stopReason === "stop" && message.errorMessage;
        handler(ctx, (hidden ? { ...message, stopReason: "error" } : message) as Message);
      }),
    onServedBy(handler) {
      let request: Omit<Served, "id"> | undefined;
      let last: string | undefined;
      pi.on("before_provider_request", ({ payload }, { model }) => {
        request = model && { asked: nameOf(model), sent: modelIn(payload) ?? model.id };
        last = undefined;
      });
      pi.on("after_provider_response", ({ headers }) => void Object.assign(request ?? {}, { headers }));
      pi.on("provider_stream_event", ({ data }, ctx) => {
        const id = modelIn(data);
        if (!request || !id || id === last) return;
        last = id;
        handler(ctx, { ...request, id });
      });
    },
    onSettled: (handler) => pi.on("agent_settled", (_, ctx) => handler(ctx)),
    onIdle: (handler) => pi.on("agent_settled", (_, ctx) => handler(ctx)),
    onActivity(handler) {
      const tell =
        (kind: Activity["kind"], isOver: boolean) =>
        (event: object, ctx: Context): undefined =>
          void handler(ctx, activityOf(kind, isOver, event));
      pi.on("tool_execution_start", tell("tool", false));
      pi.on("tool_execution_end", tell("tool", true));
      pi.on("ui_prompt_start", tell("dialog", false));
      pi.on("ui_prompt_end", tell("dialog", true));
      pi.on("session_before_compact", tell("compaction", false));
      pi.on("session_compact", tell("compaction", true));
      pi.on("session_compact_failed", tell("compaction", true));
    },
    onCallFinished(handler) {
      const calls = followCalls(handler, ({ result, isError }) => (result?.terminate && !isError ? "ends_run" : "ran"));
      pi.on("tool_execution_start", calls.onStart);
      pi.on("tool_execution_end", calls.onEnd);
    },
    onProgress(handler) {
      pi.on("message_update", handler);
      pi.on("tool_execution_update", handler);
    },
    onCompacted: (handler) => pi.on("session_compact", (event, ctx) => handler(ctx, event)),
    onExit: (handler) => pi.on("session_shutdown", ({ reason }, ctx) => (reason === "quit" ? handler(ctx) : undefined)),
    canPrompt: (ctx) => ctx.isIdle() && !ctx.hasPendingMessages(),
    vetoTools: (objection) =>
      pi.on("tool_call", ({ toolName, input }, ctx) =>
        blockedFor(objection(ctx, { tool: toolName, input: { ...input } })),
      ),
    vetoResults: (objection) =>
      pi.on("tool_result", ({ toolName, content, input }, ctx) => {
        if (toolName !== "grep") return undefined;
        return replacedBy(objection(ctx, filesMatched(input.path, textOf({ role: "toolResult", content }))));
      }),
    vetoSwitch: (objection) =>
      pi.on("session_before_switch", ({ targetSessionFile }, ctx) =>
        cancelledFor(ctx, targetSessionFile && objection(ctx, targetSessionFile)),
      ),
    persist: () => undefined, // Pi writes the file with its first prompt.
    valuedOptions: () => [], // Pi gives the next word to any option that it does not know.
    awaitsBackground: () => false,
    offerSkills: (folder) => pi.on("resources_discover", () => ({ skillPaths: [folder] })),
  };
}
