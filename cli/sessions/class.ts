// Chooses the model for one start of a task that was launched on a class.
import type { Ranked } from "../../shared/choice/rank.ts";
import { providerOf } from "../../shared/models.ts";
import { withLease } from "../../shared/state/lock.ts";
import { occupy } from "../../shared/state/occupants.ts";
import { statePath } from "../../shared/state/paths.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import { membersOf, rankNow } from "../fleet/ranking.ts";
import type { Start } from "./launch.ts";

/** If none is ready, the session starts on the least bad, and waits there. */
export function bestModel({ task, policy, mode }: Start, className: string): Ranked {
  const role = isHeadless({ mode }) ? "headless" : "attended";
  return rankNow(membersOf(policy, className), policy, { role, task })[0] as Ranked;
}

/** The task counts there at once, so that a fleet which is launched together spreads out. */
export function takeBestModel(start: Start, className: string): Ranked {
  return withLease(statePath("quota", "choosing"), () => {
    const best = bestModel(start, className);
    occupy(start.task, providerOf(best.model));
    return best;
  });
}
