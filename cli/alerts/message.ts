// What an alert says. Several tasks may share one, and each is named beside its own cause.
import { hostname } from "node:os";
import type { Alert } from "../../shared/state/alerts.ts";
import { MOST_RESTARTS } from "../../shared/task/restart.ts";
import { oneLine } from "../../shared/text/text.ts";

const MOST_NAMED = 10;
const MESSAGE_CHARS = 2000;

const CAUSES: Record<string, (facts: Alert["facts"]) => string> = {
  failed: ({ error, until }) => `failed: ${error}${until ? `. It can go on after ${until}` : ""}`,
  blocked: () => "blocked: a dialog or a question is waiting for an answer",
  stalled: ({ activity }) =>
    activity === "stdin"
      ? "stalled: its stdin is open and silent, so it has not begun"
      : `stalled: no progress in ${activity}`,
  dead: ({ session, activity }) =>
    activity === "queue"
      ? "dead: its launcher was killed while it was queued"
      : `dead: the host was killed or crashed during a run${session ? `, and ${session}` : ""}`,
  gave_up: ({ error }) =>
    `given up: ${MOST_RESTARTS} restarts brought no progress${error ? `. The last failed: ${error}` : ""}`,
  waiting: (facts) => `waiting for ${facts.class} on an error that may need you: ${facts.reason}`,
  spending: ({ reason = "the cap is reached" }) => `waiting for a model that needs no payment: ${reason}`,
  unknown: () => "unknown: its host cannot be seen from here, and may have gone with its container",
  substituted: ({ model, recorded }) => `answered by ${model}, which nobody chose, in place of ${recorded}`,
  policy: ({ problem }) => `its policy has a mistake: ${problem}`,
  session: ({ session }) => `it could not be resumed: ${session}`,
  test: () => "a test of the alert command",
};

function namesOf(tasks: string[]): string {
  const more = tasks.length > MOST_NAMED ? ` and ${tasks.length - MOST_NAMED} more` : "";
  return `${tasks.slice(0, MOST_NAMED).join(", ")}${more}`;
}

export function alertMessage(alerts: Alert[]): string {
  const byCause = Map.groupBy(alerts, ({ event, facts }) => CAUSES[event]?.(facts) ?? event);
  const parts = [...byCause].map(([cause, group]) => `${namesOf(group.map(({ task }) => task))}: ${cause}`);
  return oneLine(`evenkeel on ${hostname()}: ${parts.join("; ")}`, MESSAGE_CHARS);
}

/** For $EVENKEEL_EVENT. It has only the facts that are true of every task. */
export function alertEvent(alerts: Alert[]): object {
  const [{ event, task, at, facts }] = alerts as [Alert];
  const common = Object.entries(facts).filter(([name, value]) => alerts.every((other) => other.facts[name] === value));
  const tasks = [...new Set(alerts.map((alert) => alert.task))];
  return { event, task, tasks, at, ...Object.fromEntries(common), message: alertMessage(alerts) };
}
