// What can happen to a task. Hosts, launchers and commands all report these, and nothing else changes its state.
import type { NewHistoryEvent, Used } from "../state/history.ts";
import type { Mode, ProcessId } from "../state/schema.ts";
import type { Failure, Outcome, SessionFacts } from "./state.ts";

export interface Launched {
  type: "launched";
  launcher: ProcessId;
  mode: Mode;
  /** Whether it is known to have a prompt for the model. */
  expectsRun: boolean;
  isByTimer: boolean;
  /** A host that no launcher of ours started does not know. */
  hasCheck?: boolean;
  /** It has to ask for a place before it starts. */
  isQueued?: boolean;
  facts: SessionFacts;
  /** What the launcher does until it starts the host. */
  activity: "starting" | "stdin";
}

/** With neither a code nor a signal, the process was simply found to be gone. */
export interface Exited {
  type: "exited";
  code?: number;
  signal?: string;
  /** A cap of the host's own that ended it. */
  cap?: Failure;
}

export interface Waiting {
  type: "waiting";
  until: number;
  className: string;
  mayNeedPerson: boolean;
  kind?: string;
  reason?: string;
}

type FromLauncher =
  | Launched
  /** It has asked for a place, and there is none. */
  | { type: "queued" }
  | { type: "admitted" }
  | { type: "spawned"; host: ProcessId }
  | Exited
  | { type: "check-started"; launcher: ProcessId; process: ProcessId }
  /** With a `failure`, the host is started again, unless the agent has had all its tries. */
  | { type: "checked"; failure?: string };

type FromHost =
  | { type: "opened"; host: ProcessId; mode: Mode }
  | { type: "facts"; facts: SessionFacts }
  | { type: "run"; mode: Mode }
  | { type: "progress"; activity: string; agoMs: number }
  | { type: "dialog"; isOpen: boolean }
  | Waiting
  | { type: "wait-over" }
  | { type: "answered" }
  | { type: "tool-processes"; processes: ProcessId[] }
  /** The digest is needed only after a restart. */
  | { type: "call-finished"; digest?: string; unapprovedTool?: string }
  | { type: "settled"; outcome: Outcome; mode: Mode }
  | { type: "used"; model: string; used: Used }
  /** It has met a cap, or is in a loop. */
  | { type: "limit-met"; failure: Failure }
  /** Something for the history alone, such as a hop. */
  | { type: "noted"; entry: NewHistoryEvent };

type FromCommand =
  | { type: "stop" }
  /** The timer has given a prompt to a session that is still open. */
  | { type: "prompted" }
  /** Its host could not be started, or was refused. */
  | { type: "not-started"; failure: Failure }
  /** The host was killed after its last answer, and nothing was left to send. */
  | { type: "found-finished" }
  /** The task has been given another session, of which nothing is known. */
  | { type: "adopted" };

type AboutAlerts =
  | { type: "incident-seen"; event: string; key: string }
  | { type: "told"; key: string }
  | { type: "alert-error"; error: string | undefined };

export type TaskEvent = FromLauncher | FromHost | FromCommand | AboutAlerts;

export function isAboutAlerts(event: TaskEvent): event is AboutAlerts {
  return event.type === "incident-seen" || event.type === "told" || event.type === "alert-error";
}
