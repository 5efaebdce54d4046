// omp's events, as a Lifecycle.
import type { Message } from "../../state/entries.ts";
import { isObject } from "../../state/read.ts";
import { activityOf, blockedFor, liveModel, replacedBy, textOf } from "../branch.ts";
import { type Ended, followCalls, resultText } from "../calls.ts";
import { cancelledFor } from "../notify.ts";
import type { OnUnload } from "../patches.ts";
import type { Activity, Context, FinishedCall, Handler, Lifecycle, OmpApi, OmpContext } from "../types.ts";
import { watchDialogs } from "./dialogs.ts";
import type { EndOfRun } from "./end-of-run.ts";
import { type Internals, isSubagent } from "./internals.ts";
import { reportingServed } from "./served.ts";

const IDLE_POLL_MS = 25;
const RUN_POLL_MS = 200;
const NEEDED_APPROVAL = /^[^\n]{0,300}requires approval,? but no interactive UI/;
/** omp says how long a slow command took. */
const WALL_TIME = /\n{0,2}^(\[took [^\]]*\]|Wall time: .*)$/gm;

/** Calls `handler` once at the end of each run. omp's own word for that is often missing. */
function onSettled(omp: OmpApi, internals: Internals, endOfRun: EndOfRun, handler: (ctx: OmpContext) => void): void {
  let run: "none" | "under way" | "retrying" = "none";
  let timer: ReturnType<OmpContext["setTimeout"]> | undefined;
  // A run is still active while it waits for a subagent or a command in the background.
  const isIdle = (ctx: OmpContext): boolean =>
    ctx.isIdle() && !internals.session()?.isRunActive && !internals.session()?.isCompacting;
  const settle = (ctx: OmpContext): void => {
    if (run === "none") return;
    run = "none";
    handler(ctx);
  };
  const settleOnceIdle = (ctx: OmpContext, afterMs: number): void => {
    if (timer) ctx.clearTimer(timer);
    if (run !== "under way") return;
    timer = ctx.setTimeout(
      () => (run === "under way" && isIdle(ctx) ? settle(ctx) : settleOnceIdle(ctx, RUN_POLL_MS)),
      afterMs,
    );
  };
  // A compaction on request aborts the run without a word, and a newer omp takes it up again afterwards.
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
  omp.on("agent_end", (event, ctx) => {
    if (event.willContinue) settleOnceIdle(ctx, IDLE_POLL_MS);
    else if (endOfRun.isPutOff(event, ctx)) run = "retrying";
    else settle(ctx);
  });
}

/** The files that a result really came from, after omp has corrected, guessed or searched for a path. */
function sourcesOf(tool: string, details: unknown, text: string): string[] {
  const { files, resolvedPath, meta } = isObject(details) ? details : ({} as Record<string, unknown>);
  // A version that does not list a search's files still heads each file's lines with its name.
  if (tool === "grep") return Array.isArray(files) ? files : (text.match(/(?<=^#+ ).*/gm) ?? []);
  const source = isObject(meta) && isObject(meta.source) && meta.source.type === "path" && meta.source.value;
  return [resolvedPath, source].filter((path) => typeof path === "string");
}

function effectOf(call: Ended): FinishedCall["effect"] {
  if (!call.isError) return call.toolName === "yield" ? "ends_run" : "ran";
  return NEEDED_APPROVAL.test(resultText(call)) ? "needed_approval" : "ran";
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

export function ompLifecycle(omp: OmpApi, internals: Internals, endOfRun: EndOfRun, onUnload: OnUnload): Lifecycle {
  /** Set for the user's own session only. Its `model` is always the live one; a request's own context is not. */
  let main: OmpContext | undefined;
  omp.on("session_start", (_, ctx) => {
    main = isSubagent(ctx) ? undefined : ctx;
  });
  let awaitsBackground = false;
  omp.on("agent_start", () => {
    awaitsBackground = false;
  });
  omp.on("agent_end", (event) => {
    awaitsBackground = event.awaitingAsyncWork === true;
  });
  const relay = (handler: Handler) => (_: unknown, ctx: OmpContext) => (main ? handler(ctx) : undefined);
  const afterRun = shared<void>((handler) => onSettled(omp, internals, endOfRun, (ctx) => main && handler(ctx)));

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
        if (main) internals.wrapRequests((send) => reportingServed(send, (served) => handler(ctx, served)));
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
      omp.on("plan_review_requested", tell("dialog", false));
      omp.on("plan_review_resolved", tell("dialog", true));
      omp.on("session_start", (_, ctx) => {
        if (!main) return;
        const report = (id: string, isOver: boolean): void => handler(ctx, { kind: "dialog", isOver, id });
        for (const stop of watchDialogs(ctx, internals.session(), report)) onUnload(stop);
      });
    }),
    onCallFinished: shared((handler) => {
      const calls = followCalls(handler, effectOf, (text) => text.replace(WALL_TIME, ""));
      omp.on("tool_execution_start", calls.onStart);
      omp.on("tool_execution_end", (event, ctx) => calls.onEnd(event as Ended, ctx));
    }),
    onProgress(handler) {
      // A tool also sends updates with nothing new in them: a shell loop that hangs sends a trace of each round.
      const outputs = new Map<string, string>();
      omp.on("message_update", handler);
      omp.on("tool_execution_update", ({ toolCallId, partialResult }) => {
        const output = textOf({ role: "toolResult", content: (partialResult as Partial<Message>)?.content });
        if (output !== outputs.get(toolCallId)) handler();
        outputs.set(toolCallId, output);
      });
      omp.on("tool_execution_end", ({ toolCallId }) => {
        outputs.delete(toolCallId);
        handler();
      });
    },
    onCompacted: (handler) => omp.on("session_compact", (event, ctx) => (main ? handler(ctx, event) : undefined)),
    onExit: (handler) =>
      omp.on("session_shutdown", ({ reason }, ctx) => (main && reason !== "reload" ? handler(ctx) : undefined)),
    canPrompt: (ctx) => (ctx as OmpContext).canStartTurn?.() ?? (ctx.isIdle() && !ctx.hasPendingMessages()),
    vetoTools(objection) {
      const veto = ({ toolName, input }: { toolName: string; input: object }, ctx: Context) =>
        blockedFor(objection(ctx, { tool: toolName, input: { ...input } }));
      omp.on("tool_call", veto);
      omp.on("tool_call_final", veto); // After any rewriting of the input. An older omp never sends it.
    },
    vetoResults: (objection) =>
      omp.on("tool_result", ({ toolName, content, details }, ctx) =>
        replacedBy(objection(ctx, sourcesOf(toolName, details, textOf({ role: "toolResult", content })))),
      ),
    vetoSwitch: (objection) =>
      omp.on("session_before_switch", ({ targetSessionFile }, ctx) =>
        cancelledFor(ctx, targetSessionFile && objection(ctx, targetSessionFile)),
      ),
    persist: internals.persist,
    valuedOptions: internals.valuedOptions,
    awaitsBackground: () => awaitsBackground,
    offerSkills: () => undefined, // omp finds a package's skills by itself, and never asks.
  };
}
