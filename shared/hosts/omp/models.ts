// Following and changing an omp session's model.
import { liveModel, onModelEntry } from "../../session/branch.ts";
import type { Mover } from "../../session/model.ts";
import type { ModelControl, OmpApi, OmpContext } from "../types.ts";

/** omp logs each switch with a role, and anything automatic has the role `fallback`. */
function moverOf(role: unknown, isHop: unknown): Mover {
  if (role !== "fallback") return "user";
  if (isHop) return "chain";
  return process.argv.some((arg) => /^--(plan-yolo|prewalk)(-into)?(=|$)/.test(arg)) ? "user" : "other";
}

export function ompModels(omp: OmpApi): ModelControl {
  return {
    onOpen(handler) {
      let before: string | undefined;
      const leave = (_: unknown, ctx: OmpContext): undefined => {
        before = liveModel(ctx);
      };
      // Another conversation keeps the primary, unless it brings a model of its own.
      const arrive = (_: unknown, ctx: OmpContext): void =>
        liveModel(ctx) === before ? undefined : handler(ctx, undefined);
      omp.on("session_start", arrive);
      omp.on("session_before_switch", leave);
      omp.on("session_switch", arrive);
      omp.on("session_before_branch", leave);
      omp.on("session_branch", arrive);
      omp.on("session_before_tree", leave);
      omp.on("session_tree", arrive);
    },
    onSwitch: (handler) =>
      omp.on("session_start", (_, ctx) => void onModelEntry(ctx, (role, isHop) => handler(ctx, moverOf(role, isHop)))),
    thinking: () => omp.getThinkingLevel() ?? "off",
    async switchTo(model, { thinking }) {
      if (!(await omp.setModel(model as NonNullable<OmpContext["model"]>))) return false;
      omp.setThinkingLevel(thinking as Parameters<OmpApi["setThinkingLevel"]>[0]);
      return true;
    },
  };
}
