// Reports what a session is doing, which model is answering and what it spends: to its task, in the footer and as
// alerts. It holds the task to its limits.
import { newest } from "../../shared/hosts/branch.ts";
import { digestOf } from "../../shared/hosts/calls.ts";
import { warnOnce } from "../../shared/hosts/notify.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { classOf } from "../../shared/policy/routes.ts";
import { quotableConversation } from "../../shared/session/errors.ts";
import { defineExtension } from "../../shared/session/extension.ts";
import { aliasAdvice, onIdentified } from "../../shared/session/served.ts";
import { listen } from "../../shared/session/signals.ts";
import type { NewHistoryEvent } from "../../shared/state/history.ts";
import { thisProcess } from "../../shared/state/processes.ts";
import type { Mode } from "../../shared/state/schema.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import { errorLine } from "../../shared/text/text.ts";
import { accountOf } from "./account.ts";
import { reportDialogs } from "./dialogs.ts";
import { explain } from "./display.ts";
import { reportProgress } from "./heartbeat.ts";
import { enforceLimits } from "./limits.ts";
import { noteMoves } from "./moves.ts";
import { outcomeOfRun } from "./outcome.ts";
import { followSession } from "./session.ts";
import { watchTermination } from "./termination.ts";
import { reportToolProcesses } from "./tool-processes.ts";
import { reportUsage } from "./usage.ts";

export default defineExtension("live-model", (setup) => {
  const { host, sessionModel, policy, sections } = setup;
  const session = followSession(setup);
  const termination = watchTermination();
  const note = (entry: NewHistoryEvent): void =>
    session.isTask() ? session.report({ type: "noted", entry }) : undefined;
  const showModel = (): void => session.see({ type: "model", model: sessionModel.current() });
  const isInRun = (): boolean => ["running", "waiting"].includes(session.state()?.work.is ?? "");
  let current: Context | undefined;

  function settle(ctx: Context): void {
    // A signal aborts the run, and that says nothing of the work.
    if (termination.signal) return;
    const safe = (error: string): string => errorLine(error, quotableConversation(ctx));
    session.inspectFile(ctx);
    session.refresh();
    session.report({ type: "settled", outcome: outcomeOfRun(session.view(), isHeadless(ctx), safe), mode: ctx.mode });
  }

  function atProcessExit(code: number, mode: Mode): void {
    // An extension may end the process with no word to the others.
    if (code === 0) session.leave();
    if (!isHeadless({ mode })) return;
    const { work } = session.state() ?? {};
    const wasAnswered = work?.is === "exiting" && work.outcome.is === "done";
    const cap = host.profile.capMet?.({ code, args: process.argv, seconds: process.uptime(), wasAnswered });
    session.report({ type: "exited", code, signal: termination.signal, cap });
  }

  function reportWait(until: number): void {
    const { outage, failureKind } = session.view();
    const { primary = "" } = sessionModel.current();
    session.report({
      type: "waiting",
      until,
      className: classOf(policy.current(), primary)?.name ?? primary,
      mayNeedPerson: outage?.mayNeedPerson ?? false,
      kind: outage?.kind ?? failureKind,
      reason: outage?.reason,
    });
  }

  noteMoves(setup, note);
  const account = accountOf(session);
  const checkLimits = enforceLimits(setup, account);
  // A subagent in another thread or process may send its next request unasked, so its cost is checked at once.
  reportUsage(setup, account, (ctx) => checkLimits(ctx));
  // While it shuts down, omp would go on with its next prompt.
  const isEnding = (): boolean => Boolean(termination.signal ?? termination.isInterrupted);
  host.spending.vetoRequests((ctx, isForPrompt) =>
    isEnding() ? "the host is shutting down" : checkLimits(ctx, isForPrompt),
  );
  reportProgress(setup, session.report);
  reportDialogs(host, session.report);
  reportToolProcesses(host, session.isTask, session.report);

  // A switch that nobody chose is usually undone before it answers anything.
  sessionModel.subscribe(
    (_, { type }) => (type === "opened" || sessionModel.current().cause !== "other") && showModel(),
  );
  policy.onChange(session.refresh);
  host.onSession((ctx) => {
    const { mode }: { mode: Mode } = ctx;
    const isResumed = newest(ctx.sessionManager, ({ message }) => message?.role === "user");
    const entry = { event: isResumed ? "resumed" : "started", model: sessionModel.current().live, detail: host.name };
    current = ctx;
    session.open(ctx, { type: "opened", host: thisProcess(), mode }, { type: "noted", entry });
    // In a terminal, Ctrl-C is a key, and a SIGINT is meant for a program that the host has started.
    termination.onInterrupt = mode === "tui" ? undefined : () => session.report({ type: "stop" });
    termination.onExit = (code) => atProcessExit(code, mode);
  });
  host.onRun((ctx) => {
    session.see({ type: "run" });
    if (!termination.signal) session.report({ type: "run", mode: ctx.mode });
  });
  host.onRequest(() => {
    // A recap or a cache warming is no part of a run.
    if (isInRun()) session.see({ type: "request" });
    showModel();
  });
  onIdentified(setup, (ctx, served) => {
    if (served.identity === "unplaced") warnOnce(ctx, aliasAdvice(served), `alias ${served.asked}`);
    session.see({ type: "served", ...served });
  });
  host.onReply((_, { stopReason, errorMessage }) => {
    session.see({ type: "reply", stopReason, error: errorMessage });
    if (stopReason !== "error" && stopReason !== "aborted") session.report({ type: "answered" });
  });
  host.onCallFinished((_, call) => {
    session.see({ type: "call", call });
    if (termination.signal) return;
    const digest = session.state()?.restarts.withoutProgress ? digestOf(call) : undefined;
    const unapprovedTool = call.effect === "needed_approval" ? call.name : undefined;
    session.report({ type: "call-finished", digest, unapprovedTool });
  });
  host.onCompacted((_, { compactionEntry }) =>
    note({ event: "compacted", detail: `from ${compactionEntry.tokensBefore} tokens` }),
  );
  host.onSettled(settle);
  host.onExit((ctx) => {
    // Under -p, omp may exit without a word on the end of its run.
    const { ending } = session.view();
    if (isInRun() && ending.is !== "unanswered" && !host.awaitsBackground()) settle(ctx);
    session.leave();
    // A headless host's exit code is part of its outcome, so that is waited for.
    if (termination.signal || !isHeadless(ctx)) session.report({ type: "exited", code: 0, signal: termination.signal });
  });
  listen(host, (signal) => {
    session.see(signal);
    if (signal.type === "waiting") reportWait(signal.until);
    if (signal.type === "woke") session.report({ type: "wait-over" });
    if (signal.type === "giving-up" && current && !isInRun()) settle(current);
  });
  sections.push(() => explain(session.facts(), Date.now()));
});
