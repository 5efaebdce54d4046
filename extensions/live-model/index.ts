// Publishes which model is answering, and why a run stopped, for a supervisor and in the footer.
import { defineExtension } from "../../shared/extension.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { processState } from "../../shared/process-state.ts";
import { listen } from "../../shared/signals.ts";
import { claimAssignment, launchModel } from "../../shared/task.ts";
import { explain, footer } from "./display.ts";
import { followOmp } from "./omp.ts";
import { followPi } from "./pi.ts";
import { createPublisher } from "./publisher.ts";
import { watchTermination } from "./termination.ts";
import { advance, type Change, factsOf, type View } from "./view.ts";

export default defineExtension("live-model", (setup) => {
  const { host, policy, loaded, addSection } = setup;
  const { task } = claimAssignment();
  const publisher = processState("publisher", createPublisher);
  const termination = watchTermination();
  let view: View = { state: "idle" };
  let session: Context | undefined;
  let shown: string | undefined;

  function apply(ctx: Context, change: Change): void {
    view = advance(view, change);
    if (!session) return;
    const facts = factsOf(view);
    const pointer = task && loaded.has("session-pointer") ? "expected" : undefined;
    publisher.publish(ctx, { ...facts, host: host.name, problem: policy.problems[0], pointer });
    if (footer(facts) === shown) return;
    shown = footer(facts);
    ctx.ui.setStatus("evenkeel", shown);
  }

  if (host.name === "omp") followOmp(host.api, setup, apply);
  else followPi(host.api, host, apply);

  host.onSession((ctx) => {
    session = ctx;
    view.recorded = launchModel(host.primary(ctx));
    publisher.open(ctx);
    apply(ctx, { type: "session" });
  });
  host.onRun((ctx) => {
    view.recorded ??= launchModel(view.asked);
    apply(ctx, { type: "run" });
  });
  host.onRequest((ctx) => apply(ctx, { type: "request" }));
  host.onServedBy((ctx, id) => apply(ctx, { type: "served", id }));
  host.onReply((ctx, { stopReason, errorMessage }) => apply(ctx, { type: "reply", stopReason, error: errorMessage }));
  host.onSettled((ctx) => apply(ctx, { type: "settled" }));
  host.onExit((ctx) => {
    publisher.close();
    apply(ctx, { type: termination.signalled ? "killed" : "exit" });
    session = undefined;
  });
  listen(host.api, (signal) => {
    if (session && signal.type !== "switching") apply(session, signal);
  });
  addSection(() => explain(factsOf(view)));
});
