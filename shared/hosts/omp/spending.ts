// omp charges every request of a session and its subagents to one cost gate, and asks it before each.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import { attempt } from "../../state/read.ts";
import { costOf } from "../branch.ts";
import { type OnUnload, wrapMethod } from "../patches.ts";
import type { Context, Cost, Lifecycle, OmpApi, Spending } from "../types.ts";
import { costGateOf, type Internals, isSubagent } from "./internals.ts";

export function ompSpending(omp: OmpApi, lifecycle: Lifecycle, internals: Internals, onUnload: OnUnload): Spending {
  const gate = (): AgentSession["costGate"] | undefined => costGateOf(internals.session());

  /** A new session has a new gate. */
  function onGate(handler: (ctx: Context, gate: AgentSession["costGate"]) => void): void {
    const seen = new WeakSet<object>();
    lifecycle.onSession((ctx) => {
      const present = gate();
      if (!present || seen.has(present)) return;
      seen.add(present);
      handler(ctx, present);
    });
  }

  return {
    onCost(handler) {
      lifecycle.onReply((ctx, reply) => (gate() ? undefined : handler(ctx, costOf(reply))));
      onGate((ctx, present) => {
        // A metered reply is recorded by the promise callback that follows ours.
        let metered: Cost | undefined;
        const stopMetering = wrapMethod(present, "meter", (meter) => (stream) => {
          stream.result().then(
            (reply) => {
              metered = costOf(reply);
            },
            () => undefined,
          );
          return meter(stream);
        });
        const stopRecording = wrapMethod(present, "record", (record) => (usd) => {
          record(usd);
          attempt(() => handler(ctx, { ...metered, usd }));
          metered = undefined;
        });
        onUnload(stopMetering);
        onUnload(stopRecording);
      });
    },
    vetoRequests(objection) {
      // The veto outlasts the extensions at an exit, since omp may still begin its next prompt then.
      const undos: (() => void)[] = [];
      omp.on("session_shutdown", ({ reason }) => {
        for (const undo of reason === "reload" ? undos.splice(0) : []) undo();
      });
      lifecycle.onRequest((ctx) => !gate() && objection(ctx) && ctx.abort());
      onGate((ctx, present) => {
        const stopChecking = wrapMethod(present, "check", (check) => () => {
          const reason = attempt(() => objection(ctx));
          return reason ? { spent: present.spent, cap: present.spent, message: `evenkeel: ${reason}` } : check();
        });
        undos.push(stopChecking);
      });
      // omp refuses a prompt before it starts a run, and says so only here.
      omp.on("session_start", (_, ctx) => {
        const session = internals.session();
        if (isSubagent(ctx) || !session?.reportCostCapRefusal) return;
        const stopListening = wrapMethod(session, "reportCostCapRefusal", (report) => (refusal) => {
          report(refusal);
          attempt(() => objection(ctx, true));
        });
        onUnload(stopListening);
      });
    },
  };
}
