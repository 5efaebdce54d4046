// omp's events, as a Lifecycle.
import { blockedFor, liveModel, modelIn } from "../../session/branch.ts";
import { attempt } from "../../state/read.ts";
import type { Handler, Lifecycle, Message, OmpApi, OmpContext } from "../types.ts";
import { wrapLiveRequests } from "./internals.ts";

/** A stream names its model in one of its first frames, or never. */
const FRAMES_SEARCHED = 4;
const IDLE_POLL_MS = 25;

function isSubagent(ctx: OmpContext & { agent?: { kind: string } }): boolean {
  if (ctx.agent) return ctx.agent.kind !== "main";
  return ctx.sessionManager.getEntries().some(({ type }) => type === "session_init");
}

function onSettled(omp: OmpApi, handler: (ctx: OmpContext) => void): void {
  let unsettled = false;
  let retrying = false;
  const settle = (ctx: OmpContext): void => {
    unsettled = false;
    handler(ctx);
  };
  // `willContinue` is no promise: after a threshold compaction nothing may follow it.
  const settleOnceIdle = (ctx: OmpContext): void => {
    if (!unsettled || retrying) return;
    ctx.setTimeout(() => (unsettled && ctx.isIdle() ? settle(ctx) : settleOnceIdle(ctx)), IDLE_POLL_MS);
  };
  omp.on("agent_start", () => {
    unsettled = false;
    retrying = false;
  });
  omp.on("auto_retry_start", () => {
    retrying = true;
  });
  // A wait that the user cancels ends here, with no further `agent_end`.
  omp.on("auto_retry_end", (_, ctx) => {
    retrying = false;
    settleOnceIdle(ctx);
  });
  omp.on("agent_end", ({ willContinue }, ctx) => {
    unsettled = true;
    if (willContinue) settleOnceIdle(ctx);
    else settle(ctx);
  });
}

export function ompLifecycle(omp: OmpApi): Lifecycle {
  /** Set for the user's own session only. Its `model` is always the live one; a request's own context is not. */
  let main: OmpContext | undefined;
  omp.on("session_start", (_, ctx) => {
    main = isSubagent(ctx) ? undefined : ctx;
  });
  const relay = (handler: Handler) => (_: unknown, ctx: OmpContext) => (main ? handler(ctx) : undefined);

  return {
    onSession(handler) {
      omp.on("session_start", relay(handler));
      omp.on("session_switch", relay(handler));
      omp.on("session_branch", relay(handler));
    },
    onRun: (handler) => omp.on("agent_start", relay(handler)),
    onRequest: (handler) =>
      omp.on("before_provider_request", (_, ctx) => {
        if (main && liveModel(main) === liveModel(ctx)) handler(ctx);
      }),
    onReply: (handler) =>
      omp.on("message_end", ({ message }, ctx) => {
        if (main && message.role === "assistant") handler(ctx, message as Message);
      }),
    onServedBy: (handler) =>
      omp.on("session_start", (_, ctx) => {
        if (!main) return;
        wrapLiveRequests(omp, ctx, (send) => (model, context, options) => {
          let framesLeft = FRAMES_SEARCHED;
          return send(model, context, {
            ...options,
            onSseEvent(frame, source) {
              options?.onSseEvent?.(frame, source);
              const served = framesLeft-- > 0 && modelIn(attempt(() => JSON.parse(frame.data)));
              if (!served) return;
              framesLeft = 0;
              attempt(() => handler(ctx, served));
            },
          });
        });
      }),
    onSettled: (handler) => onSettled(omp, (ctx) => main && handler(ctx)),
    // omp is not idle yet inside `agent_end`. Under -p it exits before any timer.
    onIdle: (handler) =>
      onSettled(omp, (ctx) => main && (ctx.hasUI ? ctx.setTimeout(() => handler(ctx), IDLE_POLL_MS) : handler(ctx))),
    onCompacted: (handler) => omp.on("session_compact", (event, ctx) => (main ? handler(ctx, event) : undefined)),
    onExit: (handler) => omp.on("session_shutdown", relay(handler)),
    vetoTools: (objection) =>
      omp.on("tool_call", ({ toolName, input }, ctx) =>
        blockedFor(objection(ctx, { tool: toolName, input: { ...input } })),
      ),
    offerSkills: () => undefined, // omp finds a package's skills by itself, and never asks.
  };
}
