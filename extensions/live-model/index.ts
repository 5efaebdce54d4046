// Publishes which model is answering, and why a run stopped, for a supervisor and in the footer.
import { defineExtension } from "../../shared/extension.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { processState } from "../../shared/process-state.ts";
import { warnOnce } from "../../shared/session/notify.ts";
import { aliasAdvice, onIdentified } from "../../shared/session/served.ts";
import { listen } from "../../shared/session/signals.ts";
import { claimAssignment } from "../../shared/session/task.ts";
import { attempt } from "../../shared/state/read.ts";
import { clearInterrupted, isInterrupted } from "../../shared/state/task-files.ts";
import { explain, footer } from "./display.ts";
import { createPublisher } from "./publisher.ts";
import { watchTermination } from "./termination.ts";
import { advance, type Change, factsOf, type View } from "./view.ts";

export default defineExtension("live-model", (setup) => {
  const { host, owner, policy, loaded, sections } = setup;
  const publisher = processState("publisher", createPublisher);
  const termination = watchTermination();
  let view: View = { state: "idle" };
  let session: Context | undefined;
  let shown: string | undefined;

  function apply(ctx: Context, change: Change): void {
    view = advance(view, change);
    if (!session) return;
    const facts = factsOf(view);
    const pointer = claimAssignment().task && loaded.has("session-pointer") ? "expected" : undefined;
    publisher.publish(ctx, { ...facts, host: host.name, problem: policy.current().problems[0], pointer });
    if (footer(facts) === shown) return;
    shown = footer(facts);
    ctx.ui.setStatus("evenkeel", shown);
  }

  owner.subscribe((ctx) => apply(ctx, { type: "model", model: owner.current() }));
  policy.onChange((ctx) => apply(ctx, { type: "model", model: owner.current() }));
  host.onSession((ctx) => {
    session = ctx;
    publisher.open(ctx);
    apply(ctx, { type: "session" });
  });
  host.onRun((ctx) => {
    apply(ctx, { type: "run" });
    const { task } = claimAssignment();
    if (task && isInterrupted(task)) attempt(() => clearInterrupted(task));
  });
  host.onRequest((ctx) => apply(ctx, { type: "request" }));
  onIdentified(setup, (ctx, served) => {
    if (served.identity === "unplaced") warnOnce(ctx, aliasAdvice(served), `alias ${served.asked}`);
    apply(ctx, { type: "served", ...served });
  });
  host.onReply((ctx, { stopReason, errorMessage }) => apply(ctx, { type: "reply", stopReason, error: errorMessage }));
  host.onSettled((ctx) => apply(ctx, { type: "settled" }));
  host.onExit((ctx) => {
    publisher.close();
    apply(ctx, { type: termination.signalled ? "killed" : "exit" });
    session = undefined;
  });
  listen(host.api, (signal) => session && apply(session, signal));
  sections.push(() => explain(factsOf(view)));
});
