// This session, as the ranking sees it.
import type { Asker, Role } from "../../../shared/choice/equals.ts";
import { findModel } from "../../../shared/hosts/branch.ts";
import type { Context } from "../../../shared/hosts/types.ts";
import { processState } from "../../../shared/process-state.ts";
import { readingOf } from "../../../shared/session/readings.ts";
import { claimAssignment, panelReportFile, parentTask } from "../../../shared/task/assignment.ts";
import { isHeadless } from "../../../shared/task/mode.ts";
import { readTaskState } from "../../../shared/task/store.ts";
import { cooldownInForce } from "../health.ts";

/** A subagent has the role of the session that started it. A panel answers a question that someone is waiting on. */
function findRole(ctx: Context): Role {
  if (claimAssignment().task) return isHeadless(ctx) && !panelReportFile() ? "headless" : "attended";
  const parent = parentTask();
  if (!parent) return "owner";
  return isHeadless({ mode: readTaskState(parent)?.mode }) ? "headless" : "attended";
}

export function roleOf(ctx: Context): Role {
  return processState(`role of ${claimAssignment().task}`, () => findRole(ctx));
}

/** The model that the router has put the main session on. An omp subagent may open on it, though nobody named it. */
export const routersChoice = processState<{ model?: string }>("routers-choice", () => ({}));

export function askerOf(ctx: Context, primary: string | undefined, live: string): Asker {
  return {
    role: roleOf(ctx),
    task: claimAssignment().task,
    primary: primary === routersChoice.model ? undefined : primary,
    live,
    isHost: true,
    readingOf,
    isCooling: (model) => cooldownInForce(model, Date.now()) !== undefined,
    hasPrice(model) {
      const { input = 0, output = 0 } = findModel(ctx, model)?.cost ?? {};
      return input + output > 0;
    },
  };
}
