// A member is an ordinary task: started by the launcher, known by its owner, and read when it is gone.
import { once } from "node:events";
import { closeSync, openSync, rmSync } from "node:fs";
import { PROFILES, toolsFor } from "../../shared/hosts/profiles.ts";
import { sameName } from "../../shared/models.ts";
import type { SeatName } from "../../shared/policy/defaults.ts";
import { type Policy, withoutHops } from "../../shared/policy/load.ts";
import { endProcessGroup } from "../../shared/state/end-process.ts";
import { readLock } from "../../shared/state/lock.ts";
import { type Member, type Panel, panelPath } from "../../shared/state/panel.ts";
import { taskPath } from "../../shared/state/paths.ts";
import { identify, isAlive } from "../../shared/state/processes.ts";
import { attempt, readText } from "../../shared/state/read.ts";
import { readReport } from "../../shared/state/report.ts";
import { writeText } from "../../shared/state/write.ts";
import { reportTo } from "../../shared/task/store.ts";
import { errorLine } from "../../shared/text/text.ts";
import { packagePath } from "../installed.ts";
import { invocationOf, reportLaunch, startHost } from "../sessions/launch.ts";
import { claim } from "../sessions/ownership.ts";
import { endToolProcesses } from "../sessions/tool-processes.ts";
import { briefFor } from "./briefs.ts";

const GRACE_MS = 2000;

type Run = NonNullable<Member["run"]>;

function runFile(panel: Panel, task: string, extension: "brief.md" | "log" | "json"): string {
  return panelPath(panel.id, "runs", `${task}.${extension}`);
}

export async function startMember(panel: Panel, name: SeatName, member: Member, policy: Policy): Promise<void> {
  const { host, model, effort } = member.seat;
  const task = `panel-${panel.id}-${name}${member.runs > 0 ? `-${member.runs + 1}` : ""}`;
  const deadline = Date.now() + panel.deadlineSeconds * 1000;
  const invocation = invocationOf({
    task,
    // Only the panel starts a member, so nothing of its launch line is kept.
    launch: {
      version: 1,
      host,
      cwd: panel.cwd,
      args: [],
      dropped: [],
      files: [],
      stdin: "lost",
      earlierPrompts: 0,
      env: {},
      policy: policy.file,
    },
    mode: "print",
    expectsRun: true,
    policy: withoutHops(policy),
    args: [
      "--model",
      model,
      ...(effort ? ["--thinking", effort] : []),
      "--tools",
      toolsFor(PROFILES[host], panel.shell).join(),
      ...PROFILES[host].isolation(packagePath("overlays")),
      "-p",
    ],
    env: {
      EVENKEEL_PANEL_REPORT: runFile(panel, task, "json"),
      EVENKEEL_PANEL_SHELL: String(panel.shell),
      EVENKEEL_PANEL_DEADLINE: String(deadline),
    },
  });
  const lock = readLock(taskPath(task, "lock"));
  // It is already running if the process that started it died before it could write that down.
  let owner = lock.holder;
  if (!isAlive(owner)) {
    rmSync(runFile(panel, task, "json"), { force: true });
    writeText(runFile(panel, task, "brief.md"), briefFor(panel, name));
    // On stdin, the brief is never parsed as arguments, or shown by `ps`.
    const files = [openSync(runFile(panel, task, "brief.md"), "r"), openSync(runFile(panel, task, "log"), "w", 0o600)];
    const held = claim(task, lock);
    reportLaunch(invocation);
    const { child } = startHost(invocation, held, { detached: true, stdio: [files[0], "ignore", files[1]] });
    for (const file of files) closeSync(file);
    await once(child, "spawn");
    child.unref();
    owner = identify(child.pid ?? 0);
  }
  Object.assign(member, { runs: member.runs + 1, run: { task, owner, deadline }, result: undefined });
}

/** Ends a member, and the commands that it is running. */
export async function endMember({ task, owner }: Run): Promise<void> {
  await endProcessGroup(owner, GRACE_MS);
  await endToolProcesses(task);
}

/** A member that a person has cancelled is no crash. */
export function cancelMember(run: Run): Promise<void> {
  attempt(() => reportTo(run.task, { type: "stop" }));
  return endMember(run);
}

/** What a member that is gone has left. */
export function resultOf(
  panel: Panel,
  { seat }: Member,
  { task, deadline }: Run,
): { result: NonNullable<Member["result"]>; text: string } {
  const left = readReport(runFile(panel, task, "json"));
  const { text = "", finished, asked = [], served = [], tokens = 0, cost = 0 } = left ?? {};
  const stranger = asked.find((model) => !sameName(model, seat.model)) ?? left?.stranger;
  const report = stranger || !text.trim() ? "none" : finished ? "finished" : "unfinished";
  const log = readText(runFile(panel, task, "log"))
    ?.replace("Working...", "")
    .trim();
  const why = [
    stranger && `${errorLine(stranger)} answered in place of ${seat.model}`,
    finished && "its last message was blank",
    Date.now() >= deadline && `it had not finished by its deadline of ${panel.deadlineSeconds} s`,
    left?.ending,
    log && errorLine(log),
  ].find(Boolean);
  return {
    result: {
      report,
      why: report === "finished" ? undefined : why || "it ended before its first reply",
      served,
      tokens,
      cost,
    },
    text,
  };
}
