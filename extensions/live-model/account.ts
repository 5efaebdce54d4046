// The task that this process's work is charged to: its own, or that of the agent that started it.
import { attempt } from "../../shared/state/read.ts";
import { parentTask } from "../../shared/task/assignment.ts";
import type { TaskEvent } from "../../shared/task/events.ts";
import type { TaskState } from "../../shared/task/state.ts";
import { readTaskState, reportTo } from "../../shared/task/store.ts";
import type { Session } from "./session.ts";

export interface Account {
  /** With what other processes have charged. Undefined if there is no such task. */
  state(): TaskState | undefined;
  hasTask(): boolean;
  isOwn(): boolean;
  report(...events: TaskEvent[]): void;
}

export function accountOf(session: Session): Account {
  return {
    state() {
      const task = session.task() ?? parentTask();
      const stored = task ? readTaskState(task) : undefined;
      const own = session.isTask() ? session.state() : undefined;
      // On a full disk, this process knows more than is stored.
      return own && own.spent.usd > (stored?.spent.usd ?? -1) ? own : stored;
    },
    hasTask: () => session.isTask() || parentTask() !== undefined,
    isOwn: session.isTask,
    report(...events) {
      if (session.isTask()) return session.report(...events);
      const parent = parentTask();
      if (parent) attempt(() => reportTo(parent, ...events));
    },
  };
}
