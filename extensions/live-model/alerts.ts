// Raises the alerts that a task's own host can see to be due.

import type { Context } from "../../shared/hosts/types.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { processState } from "../../shared/process-state.ts";
import { isWrapped } from "../../shared/session/wrapped.ts";
import { readClock } from "../../shared/state/clock.ts";
import { assess } from "../../shared/task/assess.ts";
import { alertFor, sendUnstored, startSender } from "../../shared/task/raise.ts";
import type { Reporter } from "./reporter.ts";

export function raiseDueAlerts(ctx: Context, reporter: Reporter, policy: Policy): void {
  // From inside a sandbox, other tasks cannot be seen and the command may not work. The launcher raises them.
  if (reporter.place.is !== "task" || isWrapped()) return;
  const task = reporter.place.name;
  const raised = processState("raised-alerts", () => new Set<string>());
  const { due } = assess(reporter.state(), { task, presence: "alive", clock: readClock() });
  const fresh = due.filter(({ key }) => !raised.has(key));
  if (fresh.length === 0) return;
  for (const { key } of fresh) raised.add(key);
  reporter.report(ctx, ...fresh.map((incident) => ({ type: "incident-seen", ...incident }) as const));
  if (policy.alerts.command.length === 0) return;
  if (reporter.isStored() && startSender()) return;
  sendUnstored(fresh.map((incident) => alertFor(task, reporter.state(), incident, policy)));
}
