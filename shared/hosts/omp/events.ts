// omp's events, as a Lifecycle.
import { nameOf } from "../../models.ts";
import { activityOf, blockedFor, liveModel, modelIn, replacedBy, textOf } from "../../session/branch.ts";
import { cancelledFor } from "../../session/notify.ts";
import { attempt, isRecord } from "../../state/read.ts";
import type { Activity, Context, Handler, Lifecycle, Message, OmpApi, OmpContext } from "../types.ts";
import { type Internals, isOutbound, isSubagent, watchDialogs, wrapRequests } from "./internals.ts";

/** A stream names its model in one of its first frames, or never. */
const FRAMES_SEARCHED = 8;
const IDLE_POLL_MS = 25;
const RUN_POLL_MS = 200;

/** Calls `handler` once at the end of each run. omp's own word for that is often missing. */
function onSettled(omp: OmpApi, handler: (ctx: OmpContext) => void): void {
  let run: "none" | "under way" | "retrying" = "none";
  let timer: ReturnType<OmpContext["setTimeout"]> | undefined;
  const settle = (ctx: OmpContext): void => {
    if (run === "none") return;
    run = "none";
    handler(ctx);
  };
  const settleOnceIdle = (ctx: OmpContext, afterMs: number): void => {
    if (timer) ctx.clearTimer(timer);
    if (run !== "under way") return;
    timer = ctx.setTimeout(
      () => (run === "under way" && ctx.isIdle() ? settle(ctx) : settleOnceIdle(ctx, RUN_POLL_MS)),
      afterMs,
    );
  };
  // A compaction on request aborts the run without a word.
  omp.on("agent_start", (_, ctx) => {
    run = "under way";
    settleOnceIdle(ctx, RUN_POLL_MS);
  });
  omp.on("session_compact", (_, ctx) => settleOnceIdle(ctx, IDLE_POLL_MS));
  omp.on("auto_retry_start", () => {
    run = "retrying";
  });
  // A wait that the user cancels ends here, with no further `agent_end`.
  omp.on("auto_retry_end", (_, ctx) => {
    if (run === "retrying") run = "under way";
    settleOnceIdle(ctx, IDLE_POLL_MS);
  });
  // `willContinue` is no promise: after a threshold compaction nothing may follow it.
  omp.on("agent_end", ({ willContinue }, ctx) => (willContinue ? settleOnceIdle(ctx, IDLE_POLL_MS) : settle(ctx)));
}

/** A version that does not list them still heads each file's lines with its name. */
function filesMatched(details: unknown, text: string): string[] {
  return isRecord(details) && Array.isArray(details.files) ? details.files : (text.match(/(?<=^#+ ).*/gm) ?? []);
}

/** Subscribes once for any number of handlers: omp makes a timer, a signal and a context for each one that it calls. */
function shared<Detail>(subscribe: (handler: Handler<Detail>) => void): typeof subscribe {
  const handlers: Handler<Detail>[] = [];
  const callAll: Handler<Detail> = (ctx, detail) => {
    const errors: unknown[] = [];
    for (const handler of handlers) {
      try {
        handler(ctx, detail);
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  };
  return (handler) => handlers.push(handler) === 1 && subscribe(callAll);
}

export function ompLifecycle(omp: OmpApi, internals: Internals): Lifecycle {
  /** Set for the user's own session only. Its `model` is always the live one; a request's own context is not. */
  let main: OmpContext | undefined;
  omp.on("session_start", (_, ctx) => {
    main = isSubagent(ctx) ? undefined : ctx;
  });
  const relay = (handler: Handler) => (_: unknown, ctx: OmpContext) => (main ? handler(ctx) : undefined);
  const afterRun = shared<void>((handler) => onSettled(omp, (ctx) => main && handler(ctx)));

  return {
    onSession(handler) {
      omp.on("session_start", relay(handler));
      omp.on("session_switch", relay(handler));
      omp.on("session_branch", relay(handler));
    },
    onRun: shared((handler) => omp.on("agent_start", relay(handler))),
    onRequest: shared((handler) =>
      omp.on("before_provider_request", (_, ctx) => {
        if (main && liveModel(main) === liveModel(ctx)) handler(ctx);
      }),
    ),
    onReply: shared((handler) =>
      omp.on("message_end", ({ message }, ctx) => {
        if (main && message.role === "assistant") handler(ctx, message as Message);
      }),
    ),
    onServedBy: (handler) =>
      omp.on("session_start", (_, ctx) => {
        const session = internals.sender();
        if (!main || !session) return;
        wrapRequests(session, (send) => (model, context, options) => {
          let framesLeft = FRAMES_SEARCHED;
          let sent = model.requestModelId ?? model.id;
          return send(model, context, {
            ...options,
            onPayload(payload, ...rest) {
              sent = modelIn(payload) ?? sent;
              return options?.onPayload?.(payload, ...rest);
            },
            onSseEvent(frame, source) {
              options?.onSseEvent?.(frame, source);
              const served = !isOutbound(frame) && framesLeft-- > 0 && modelIn(attempt(() => JSON.parse(frame.data)));
              if (!served) return;
              framesLeft = 0;
              attempt(() => handler(ctx, { asked: nameOf(model), sent, id: served }));
            },
          });
        });
      }),
    onSettled: afterRun,
    // omp is not idle yet inside `agent_end`. Under -p it exits before any timer.
    onIdle: (handler) =>
      afterRun((ctx) => (ctx.hasUI ? (ctx as OmpContext).setTimeout(() => handler(ctx), IDLE_POLL_MS) : handler(ctx))),
    onActivity: shared((handler) => {
      const tell =
        (kind: Activity["kind"], isOver: boolean) =>
        (event: object, ctx: Context): undefined =>
          void (main && handler(ctx, activityOf(kind, isOver, event)));
      omp.on("tool_execution_start", tell("tool", false));
      omp.on("tool_execution_end", tell("tool", true));
      omp.on("tool_approval_requested", tell("dialog", false));
      omp.on("tool_approval_resolved", tell("dialog", true));
      omp.on("auto_compaction_start", tell("compaction", false));
      omp.on("auto_compaction_end", tell("compaction", true));
      omp.on(
        "session_start",
        (_, ctx) => main && watchDialogs(ctx, (id, isOver) => handler(ctx, { kind: "dialog", isOver, id })),
      );
    }),
    onProgress(handler) {
      omp.on("message_update", handler);
      omp.on("tool_execution_update", handler);
      omp.on("tool_execution_end", handler);
    },
    onCompacted: (handler) => omp.on("session_compact", (event, ctx) => (main ? handler(ctx, event) : undefined)),
    onExit: (handler) => omp.on("session_shutdown", relay(handler)),
    vetoTools: (objection) =>
      omp.on("tool_call", ({ toolName, input }, ctx) =>
        blockedFor(objection(ctx, { tool: toolName, input: { ...input } })),
      ),
    vetoMatches: (objection) =>
      omp.on("tool_result", ({ toolName, content, details }) =>
        replacedBy(
          toolName === "grep" ? objection(filesMatched(details, textOf({ role: "toolResult", content }))) : undefined,
        ),
      ),
    vetoSwitch: (objection) =>
      omp.on("session_before_switch", ({ targetSessionFile }, ctx) =>
        cancelledFor(ctx, targetSessionFile && objection(ctx, targetSessionFile)),
      ),
    persist: internals.persist,
    tookValue: internals.tookValue,
    offerSkills: () => undefined, // omp finds a package's skills by itself, and never asks.
  };
}
