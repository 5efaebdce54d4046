// omp has no event for a model switch. Its session says who made each one: anything automatic has the role `fallback`.
import { parseSelector } from "../models.ts";
import { liveModel, newestFirst } from "./session.ts";
import type { OmpApi, OmpContext } from "./types.ts";

/** Returns a reader of the model that the user last chose: at launch, by hand, or by opening a session. */
export function followChoice(omp: OmpApi): () => string | undefined {
  // These flags ask for a later switch, which omp records as automatic. A hop is still told apart.
  const handOverWasAsked = process.argv.some((arg) => /^--(plan-yolo|prewalk)(-into)?(=|$)/.test(arg));
  let session: OmpContext | undefined;
  let chosen: string | undefined;
  let readUpTo: string | null = null;
  let liveBefore: string | undefined;

  function current(): string | undefined {
    if (!session) return undefined;
    for (const { id, type, role, model, resolvedModelIsFallback } of newestFirst(session.sessionManager)) {
      if (id === readUpTo) break;
      if (type !== "model_change" || !model) continue;
      if (role === "fallback" && (resolvedModelIsFallback || !handOverWasAsked)) continue;
      // A gateway's routing is appended to the name, as `@upstream`.
      const live = liveModel(session);
      chosen = model.startsWith(`${live}@`) ? live : parseSelector(model).model;
      break;
    }
    readUpTo = session.sessionManager.getLeafId();
    return chosen;
  }

  function leave(): undefined {
    current();
    liveBefore = session && liveModel(session);
  }

  /** Another branch's old entries are history, not choices; only a model that came with it is one. */
  function arrive(_: unknown, ctx: OmpContext): void {
    session = ctx;
    readUpTo = ctx.sessionManager.getLeafId();
    if (liveModel(ctx) !== liveBefore) chosen = liveModel(ctx);
  }

  omp.on("session_start", arrive);
  omp.on("session_before_switch", leave);
  omp.on("session_switch", arrive);
  omp.on("session_before_branch", leave);
  omp.on("session_branch", arrive);
  omp.on("session_before_tree", leave);
  omp.on("session_tree", arrive);
  return current;
}
