// Inside a panel member: the guard, the deadline, and the report, which is left where the panel will look for it.
import { textOf } from "../../shared/hosts/branch.ts";
import { onHost } from "../../shared/hosts/connect.ts";
import { tryWrite } from "../../shared/hosts/notify.ts";
import { isOlderThan } from "../../shared/hosts/omp/version.ts";
import { toolsFor } from "../../shared/hosts/profiles.ts";
import type { OmpApi } from "../../shared/hosts/types.ts";
import type { Setup } from "../../shared/session/extension.ts";
import { onIdentified } from "../../shared/session/served.ts";
import { policyPath, statePath } from "../../shared/state/paths.ts";
import { realPath } from "../../shared/state/read.ts";
import { type Report, writeReport } from "../../shared/state/report.ts";
import { claimAssignment } from "../../shared/task/assignment.ts";
import { errorLine } from "../../shared/text/text.ts";
import { type Bounds, objectionTo, objectionToSources } from "./guard.ts";

/** Before 18.13, omp lacks this flag of a member's launch, and would exit on it. */
function acceptLaterFlags(omp: OmpApi): void {
  if (isOlderThan(omp, "18.13"))
    omp.registerFlag("no-context-files", { type: "boolean", description: "Set by `evenkeel panel`" });
}

export function serveOnPanel(setup: Setup, reportFile: string): void {
  const { host } = setup;
  const tools = toolsFor(host.profile, process.env.EVENKEEL_PANEL_SHELL === "true");
  const hidden = [statePath(), policyPath()].map(realPath);
  const boundsIn = (cwd: string): Bounds => {
    const readable = [cwd, ...setup.policy.current().panel.read].map(realPath);
    return { tools, cwd, readable, hidden };
  };
  host.vetoTools(({ cwd }, { tool, input }) => objectionTo(tool, input, boundsIn(cwd)));
  host.vetoResults(({ cwd }, files) => objectionToSources(files, boundsIn(cwd)));
  onHost(host, { omp: ({ api }) => acceptLaterFlags(api), pi: () => undefined });
  // A host that a member starts is guarded too, but is no member.
  if (!claimAssignment().task) return;

  // Kept here too, so that the deadline holds when nothing is watching the panel.
  const deadline = Number(process.env.EVENKEEL_PANEL_DEADLINE);
  setTimeout(() => process.kill(process.pid, "SIGTERM"), deadline - Date.now()).unref();

  let report: Report = { version: 1, text: "", finished: false, asked: [], served: [], tokens: 0, cost: 0 };
  onIdentified(setup, (_, { id, identity }) => {
    if (identity === "other") report.stranger ??= id;
    report.served = [...new Set([...report.served, id])];
  });
  host.onReply((ctx, reply) => {
    const { provider, model, stopReason, errorMessage, usage } = reply;
    report = {
      ...report,
      text: textOf(reply),
      finished: stopReason === "stop",
      ending: errorMessage ? errorLine(errorMessage) : `its last message ended with ${stopReason}`,
      asked: [...new Set([...report.asked, `${provider}/${model}`])],
      tokens: report.tokens + (usage?.totalTokens ?? 0),
      cost: report.cost + (usage?.cost.total ?? 0),
    };
    tryWrite(ctx, () => writeReport(reportFile, report));
  });
}
