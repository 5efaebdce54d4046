// Publishes what a session is doing and which model is answering: for a supervisor, in the footer and as alerts.
import { warnOnce } from "../../shared/hosts/notify.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { processState } from "../../shared/process-state.ts";
import { defineExtension } from "../../shared/session/extension.ts";
import { raise } from "../../shared/session/incident.ts";
import { aliasAdvice, onIdentified } from "../../shared/session/served.ts";
import { listen } from "../../shared/session/signals.ts";
import { thisProcess } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import type { Facts } from "../../shared/state/record.ts";
import { clearInterrupted, isInterrupted } from "../../shared/state/task-files.ts";
import { claimAssignment } from "../../shared/task/assignment.ts";
import { keepChronicle } from "./chronicle.ts";
import { explain, footer } from "./display.ts";
import { createHeartbeat } from "./heartbeat.ts";
import { createPublisher, RETRY_MS } from "./publisher.ts";
import { watchTermination } from "./termination.ts";
import { advance, type Change, factsOf, type View } from "./view.ts";

/** A dialog that is answered this soon had someone at it. */
const DIALOG_GRACE_MS = 2000;

export default defineExtension("live-model", (setup) => {
  const { host, sessionModel, policy, loaded, sections } = setup;
  const publisher = processState("publisher", createPublisher);
  const termination = watchTermination();
  const heartbeat = createHeartbeat(setup, () => session && publish(session));
  const chronicle = keepChronicle(setup);
  let view: View = { state: "idle", dialogs: 0 };
  let session: Context | undefined;
  let facts: Facts | undefined;
  let alarm: NodeJS.Timeout | undefined;

  /** Raises the alert now, or when these facts will have come to need one. */
  function watch(published: Facts): void {
    const { task } = claimAssignment();
    const { alerts } = policy.current();
    clearTimeout(alarm);
    if (!task || !publisher.isTheTasks()) return;
    const look = (): void => {
      try {
        raise(task, { ...published, owner: thisProcess() }, published.state, alerts);
      } catch {
        clearTimeout(alarm);
        alarm = setTimeout(look, RETRY_MS).unref(); // The disk may be full.
      }
    };
    const stallsInMs = Date.parse(published.progress ?? "") + alerts.quiet_seconds * 1000 - Date.now();
    if (published.state === "blocked" || stallsInMs > 0)
      alarm = setTimeout(look, stallsInMs > 0 ? stallsInMs + DIALOG_GRACE_MS / 4 : DIALOG_GRACE_MS).unref();
    if (published.state !== "blocked" && published.state !== "dead") look();
  }

  function publish(ctx: Context): void {
    const before = facts;
    const seen = factsOf(view);
    const { task } = claimAssignment();
    const isNewState = seen.state !== before?.state;
    if (isNewState) heartbeat.restart();
    const { problems, alerts } = policy.current();
    facts = {
      ...seen,
      ...(seen.state === "working" && { ...heartbeat.beat(), quiet: `${alerts.quiet_seconds}` }),
      ...(seen.state === "blocked" && { activity: "dialog" }),
      since: isNewState ? new Date().toISOString() : before?.since,
      host: host.name,
      problem: problems[0],
      pointer: task && loaded.has("session-pointer") ? "expected" : undefined,
      cwd: task ? undefined : ctx.cwd,
    };
    if (JSON.stringify(facts) === JSON.stringify(before)) return;
    publisher.publish(ctx, facts);
    if (publisher.isTheTasks()) chronicle(ctx, before, facts);
    watch(facts);
    if (footer(facts) !== (before && footer(before))) ctx.ui.setStatus("evenkeel", footer(facts));
  }

  function apply(ctx: Context, change: Change): void {
    view = advance(view, change);
    if (session) publish(ctx);
  }

  const showModel = (ctx: Context): void => apply(ctx, { type: "model", model: sessionModel.current() });
  // A switch that nobody chose is usually undone before it answers anything.
  sessionModel.subscribe(
    (ctx, { type }) => (type === "opened" || sessionModel.current().cause !== "other") && showModel(ctx),
  );
  policy.onChange((ctx) => session && publish(ctx));
  host.onSession((ctx) => {
    session = ctx;
    facts = undefined;
    publisher.open(ctx);
    apply(ctx, { type: "session" });
  });
  host.onRun((ctx) => {
    apply(ctx, { type: "run" });
    const { task } = claimAssignment();
    if (task && isInterrupted(task)) attempt(() => clearInterrupted(task));
  });
  host.onRequest((ctx) => {
    view = advance(view, { type: "request" });
    showModel(ctx);
  });
  onIdentified(setup, (ctx, served) => {
    if (served.identity === "unplaced") warnOnce(ctx, aliasAdvice(served), `alias ${served.asked}`);
    apply(ctx, { type: "served", ...served });
  });
  host.onActivity((ctx, { kind, isOver }) => kind === "dialog" && apply(ctx, { type: "dialog", isOver }));
  host.onReply((ctx, { stopReason, errorMessage }) => apply(ctx, { type: "reply", stopReason, error: errorMessage }));
  // A signal aborts the run, which is no finish.
  host.onSettled((ctx) => !termination.signalled && apply(ctx, { type: "settled" }));
  host.onExit((ctx) => {
    publisher.close();
    apply(ctx, { type: termination.signalled ? "killed" : "exit" });
    session = undefined;
  });
  host.onUnload(() => clearTimeout(alarm));
  listen(host, (signal) => session && apply(session, signal));
  sections.push(() => explain(factsOf(view)));
});
