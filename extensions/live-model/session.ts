// The open session, as the rest of this extension uses it: what it has seen, and the way to report to its task.

import type { Context } from "../../shared/hosts/types.ts";
import { processState } from "../../shared/process-state.ts";
import type { Setup } from "../../shared/session/extension.ts";
import { attempt } from "../../shared/state/read.ts";
import type { Facts } from "../../shared/state/record.ts";
import { damageIn } from "../../shared/state/transcript.ts";
import type { TaskEvent } from "../../shared/task/events.ts";
import { recordFacts } from "../../shared/task/record-facts.ts";
import type { SessionFacts, TaskState } from "../../shared/task/state.ts";
import { deleteOldFiles } from "../../shared/task/tidy.ts";
import { raiseDueAlerts } from "./alerts.ts";
import { footer } from "./display.ts";
import { modelFacts } from "./model-facts.ts";
import { placeFor } from "./place.ts";
import { createReporter, type Reporter } from "./reporter.ts";
import { advance, type Change, EMPTY_VIEW, type View } from "./view.ts";

const ALERT_LOOK_MS = 500;
/** Someone who names no task may never run the command, so their sessions tidy up, well after their start. */
const TIDY_AFTER_MS = 60_000;

export interface Session {
  view(): View;
  /** Undefined until the session is open, and in an omp subagent. */
  state(): TaskState | undefined;
  isTask(): boolean;
  /** Its name, if it is a task. */
  task(): string | undefined;
  facts(): Facts;
  /** Reports these with the session's facts. */
  open(ctx: Context, ...events: TaskEvent[]): void;
  see(change: Change): void;
  report(...events: TaskEvent[]): void;
  /** Reports the facts again, if they have changed. */
  refresh(): void;
  /** After a failed write, looks for the damage that the same fault may have done to the session file. */
  inspectFile(ctx: Context): void;
  /** A session with no task name is over. */
  leave(): void;
}

export function followSession({ host, policy, loaded }: Setup): Session {
  // Pi builds its extensions again for each session.
  const shared = processState<{ reporter?: Reporter }>("reporter", () => ({}));
  let opened: { ctx: Context; cwd: string; reporter: Reporter; footer?: string; damage?: string } | undefined;
  let view = EMPTY_VIEW;

  function sessionFacts({ cwd, reporter: { place }, damage }: NonNullable<typeof opened>): SessionFacts {
    const { problems, alerts, file } = policy.current();
    return {
      ...modelFacts(view),
      host: host.name,
      problem: problems[0],
      session: damage,
      pointer: place.is === "task" && loaded.has("session-pointer") ? "expected" : undefined,
      cwd: place.is === "task" ? undefined : cwd,
      policy: file,
      quietSeconds: alerts.quiet_seconds,
    };
  }

  function report(...events: TaskEvent[]): void {
    if (!opened) return;
    const { ctx, reporter } = opened;
    const before = reporter.state();
    reporter.report(ctx, ...events);
    if (reporter.state() === before) return;
    raiseDueAlerts(ctx, reporter, policy.current());
    showFooter();
  }

  function showFooter(): void {
    if (!opened) return;
    const { ctx, reporter } = opened;
    const text = footer(recordFacts(reporter.state()), Date.now());
    if (text !== opened.footer) attempt(() => ctx.ui.setStatus("evenkeel", text));
    opened.footer = text;
  }

  function refresh(): void {
    if (opened) report({ type: "facts", facts: sessionFacts(opened) });
  }

  function leave(): void {
    if (shared.reporter?.place.is !== "unnamed") return;
    shared.reporter.close();
    opened = undefined;
  }

  // A stall, a dialog and a long wait come to need a person with no event.
  const look = (): void => opened && raiseDueAlerts(opened.ctx, opened.reporter, policy.current());
  let looking: NodeJS.Timeout | undefined;

  return {
    view: () => view,
    state: () => opened?.reporter.state(),
    isTask: () => opened?.reporter.place.is === "task",
    task: () => (opened?.reporter.place.is === "task" ? opened.reporter.place.name : undefined),
    facts: () => (opened ? recordFacts(opened.reporter.state()) : { state: "idle", ...modelFacts(view) }),
    open(ctx, ...events) {
      leave();
      const place = placeFor(ctx, shared.reporter?.place);
      if (place !== shared.reporter?.place) shared.reporter = createReporter(place);
      opened = { ctx, cwd: ctx.cwd, reporter: shared.reporter as Reporter, footer: opened?.footer };
      view = { ...view, ending: EMPTY_VIEW.ending };
      report(...events, { type: "facts", facts: sessionFacts(opened) });
      if (place.is === "task") looking ??= setInterval(() => attempt(look), ALERT_LOOK_MS).unref();
      else setTimeout(() => attempt(() => deleteOldFiles(Date.now())), TIDY_AFTER_MS).unref();
      host.onUnload(() => clearInterval(looking));
    },
    see(change) {
      view = advance(view, change);
      refresh();
      if (change.type === "waiting") showFooter();
    },
    report,
    refresh,
    inspectFile({ sessionManager }) {
      const file = opened?.reporter.hasLostWrites() ? sessionManager.getSessionFile() : undefined;
      const damage = file && attempt(() => damageIn(file));
      if (opened && damage) opened.damage = `${file} ${damage}`;
    },
    leave,
  };
}
