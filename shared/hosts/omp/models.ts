// Following and changing an omp session's model.
import { isObject } from "../../state/read.ts";
import { liveModel, onModelEntry } from "../branch.ts";
import { namedModel } from "../launch-line.ts";
import type { OnUnload } from "../patches.ts";
import type { ModelControl, Mover, OmpApi, OmpContext, Opening } from "../types.ts";
import { watchUser } from "../user.ts";
import { type Internals, isSubagent } from "./internals.ts";

/** The roles with which omp logs a switch of its own making. */
const AUTOMATIC = ["fallback", "prewalk"];

function handOverWasAsked(): boolean {
  return process.argv.some((arg) => /^--(plan-yolo|prewalk)(-into)?(=|$)/.test(arg));
}

type ShippedModels = () => { id: string }[];

async function shippedModels(): Promise<ShippedModels> {
  const hostModule = "@oh-my-pi/pi-catalog/models";
  const { getBundledProviders, getBundledModels } = await import(hostModule);
  return () => getBundledProviders().flatMap((provider: string) => getBundledModels(provider));
}

export function ompModels(omp: OmpApi, internals: Internals, onUnload: OnUnload): ModelControl {
  const user = watchUser({ onSession: (handler) => omp.on("session_start", (_, ctx) => handler(ctx)), onUnload });
  /** The last switch that a resume would follow was not the user's. */
  let wasDisplaced = false;
  let shipped: ShippedModels | undefined;
  omp.on("session_start", async () => {
    shipped = await shippedModels().catch(() => undefined);
  });

  function moverOf(ctx: OmpContext, role: unknown, details: unknown): Mover {
    // omp 18 marks a hop with `true`, and omp 19 with its cause.
    if (isObject(details) ? details.fallback : details) return "chain";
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
        const stop = onModelEntry(ctx, (role, details) => {
          const by = moverOf(ctx, role, details);
          if (role !== "fallback") wasDisplaced = by !== "user";
          user.forget();
          handler(ctx, by);
        });
        onUnload(stop);
      });
      omp.on("input", ({ text }) => (text.startsWith("/") ? undefined : user.forget()));
      omp.on("tool_execution_start", user.forget);
      omp.on("tool_approval_resolved", user.forget);
    },
    thinking: () => internals.session()?.configuredThinkingLevel?.() ?? omp.getThinkingLevel() ?? "off",
    async switchTo(model, thinking, primary) {
      const target = model as NonNullable<OmpContext["model"]>;
      const level = thinking as Parameters<OmpApi["setThinkingLevel"]>[0];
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
    catalogue: (ctx) => (shipped?.() ?? ctx.modelRegistry.getAll()).map(({ id }) => id),
  };
}
