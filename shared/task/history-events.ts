// What an event adds to a task's history.

import type { NewHistoryEvent } from "../state/history.ts";
import type { TaskEvent } from "./events.ts";
import { storedLabel } from "./label.ts";
import { unloggedWith } from "./spent.ts";
import { isOutcome, NOBODY, type TaskState } from "./state.ts";

/** The incidents that no change of state puts in the history. */
const SEEN_BY_READERS = ["stalled", "gave_up", "unknown"];

/** A provider that rejects a request may quote it in ways that cannot be recognised, so its words are left out. */
export function historyCause(kind: string | undefined, words: string | undefined): string | undefined {
  return kind === "bad_request" || kind === "content_policy" ? kind.replace("_", " ") : words;
}

function ofEvent(before: TaskState, event: TaskEvent, after: TaskState): NewHistoryEvent[] {
  switch (event.type) {
    case "noted":
      return [event.entry];
    case "prompted":
      return after.work.is === "starting" ? [{ event: "retried" }] : [];
    case "launched":
      if (after.owner.is !== "starting" || before.owner.id.start === NOBODY.start) return [];
      if (before.work.is === "queued") return [];
      return [{ event: event.isByTimer ? "retried" : "relaunched" }];
    case "queued":
      return after.work.is === "queued" ? [{ event: "queued" }] : [];
    case "checked":
      if (before.work.is !== "checking") return [];
      return [
        { event: event.failure ? "check_failed" : "check_passed", detail: event.failure && `it ${event.failure}` },
      ];
    case "incident-seen":
      if (before.alerts.seen.includes(event.key) || !SEEN_BY_READERS.includes(event.event)) return [];
      return [{ event: event.event, detail: event.event === "stalled" ? `in ${after.progress.activity}` : undefined }];
    default:
      return [];
  }
}

function ofWork(before: TaskState, { work, facts, progress }: TaskState): NewHistoryEvent[] {
  if (work.is === "waiting" && !before.outage)
    return [{ event: "wait", detail: historyCause(work.kind, work.reason), until: work.until }];
  const earlier = before.work.is === "starting" ? before.work.before : before.work;
  if (!isOutcome(work) || work === earlier) return [];
  switch (work.is) {
    case "done":
      return before.work.is === "starting" || earlier?.is === "done" ? [] : [{ event: "finished", model: facts.model }];
    case "failed":
      return [
        { event: "failed", model: facts.model, detail: historyCause(work.kind, work.error), until: work.retryAt },
      ];
    case "cut_off":
      return [{ event: "dead", detail: `in ${progress.activity}` }];
    case "aborted":
    case "stopped":
      return work.is === before.work.is ? [] : [{ event: work.is }];
  }
}

function ofUsage(before: TaskState, event: TaskEvent, after: TaskState): NewHistoryEvent[] {
  if (after.spent.unlogged) return [];
  return Object.entries(unloggedWith(before.spent, event)).map(([model, used]) => ({ event: "usage", model, used }));
}

export function historyEvents(before: TaskState, event: TaskEvent, after: TaskState): NewHistoryEvent[] {
  const events = [...ofUsage(before, event, after), ...ofEvent(before, event, after), ...ofWork(before, after)];
  const { drift, model } = after.facts;
  if (drift === "other" && before.facts.drift !== drift) events.push({ event: "substituted", model });
  const label = storedLabel(after);
  if (label !== storedLabel(before) && (label === "blocked" || label === "ended")) events.push({ event: label });
  return events;
}
