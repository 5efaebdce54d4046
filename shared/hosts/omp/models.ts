// Following and changing an omp session's model.
import { liveModel, onModelEntry } from "../../session/branch.ts";
import type { Mover } from "../../session/model.ts";
import { watchUser } from "../../session/user.ts";
import { namedModel } from "../launch-line.ts";
import type { ModelControl, OmpApi, OmpContext, Opening } from "../types.ts";
import { type Internals, isSubagent } from "./internals.ts";

/** The roles with which omp logs a switch of its own making. */
const AUTOMATIC = ["fallback", "prewalk"];

function handOverWasAsked(): boolean {
  return process.argv.some((arg) => /^--(plan-yolo|prewalk)(-into)?(=|$)/.test(arg));
}

export function ompModels(omp: OmpApi, internals: Internals): ModelControl {
  const user = watchUser({ onSession: (handler) => omp.on("session_start", (_, ctx) => handler(ctx)) });
  /** The last switch that a resume would follow was not the user's. */
  let wasDisplaced = false;

  function moverOf(ctx: OmpContext, role: unknown, isHop: unknown): Mover {
    if (isHop) return "chain";
    if (AUTOMATIC.includes(String(role))) return handOverWasAsked() && !isSubagent(ctx) ? "user" : "other";
    // omp's rpc input cannot be watched. An agent that switches itself has the role `temporary`.
    const overRpc = ctx.mode === "rpc" && role !== "temporary" && !internals.isExtensionSwitching();
    return overRpc || user.couldHaveSwitched(ctx) ? "user" : "other";
  }

  function opening(ctx: OmpContext): Opening {
    const typed = namedModel();
    const named = typed && (internals.modelOfRole(typed.replace(/^(@|pi\/)/, "")) ?? typed);
    return { named, configured: internals.modelOfRole("default"), asItIs: isSubagent(ctx) };
  }

  return {
    onOpen(handler) {
      let before: string | undefined;
      const leave = (_: unknown, ctx: OmpContext): undefined => {
        before = liveModel(ctx);
      };
      // Another conversation keeps the primary, unless it brings a model of its own.
      const arrive = (_: unknown, ctx: OmpContext): void =>
        liveModel(ctx) === before ? undefined : handler(ctx, { asItIs: true });
      omp.on("session_start", (_, ctx) => handler(ctx, opening(ctx)));
      omp.on("session_before_switch", leave);
      omp.on("session_switch", arrive);
      omp.on("session_before_branch", leave);
      omp.on("session_branch", arrive);
      omp.on("session_before_tree", leave);
      omp.on("session_tree", arrive);
    },
    onSwitch(handler) {
      omp.on("session_start", (_, ctx) => {
        onModelEntry(ctx, (role, isHop) => {
          const by = moverOf(ctx, role, isHop);
          if (role !== "fallback") wasDisplaced = by !== "user";
          user.forget();
          handler(ctx, by);
        });
      });
      omp.on("input", ({ text }) => (text.startsWith("/") ? undefined : user.forget()));
      omp.on("tool_execution_start", user.forget);
      omp.on("tool_approval_resolved", user.forget);
    },
    thinking: () => internals.session()?.configuredThinkingLevel?.() ?? omp.getThinkingLevel() ?? "off",
    async switchTo(model, thinking, primary) {
      const [target, level] = [
        model as NonNullable<OmpContext["model"]>,
        thinking as Parameters<OmpApi["setThinkingLevel"]>[0],
      ];
      const session = internals.sender();
      // Past our own watch on the log, as the live model is not changing.
      if (session && wasDisplaced)
        Object.getPrototypeOf(session.sessionManager).appendModelChange.call(session.sessionManager, primary);
      wasDisplaced = false;
      // Logged as omp logs its own hops, so that a resume passes over it.
      if (session) await session.setModelTemporary(target, level, { ephemeral: true });
      else if (await omp.setModel(target)) omp.setThinkingLevel(level);
      else return false;
      return true;
    },
    remember: () => undefined,
  };
}
