// A member is an ordinary task: started by the launcher, known by its owner, and read when it is gone.
import { once } from "node:events";
import { closeSync, openSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { toolsFor } from "../../extensions/panel/guard.ts";
import { isReport } from "../../shared/checks.ts";
import type { HostName } from "../../shared/hosts/types.ts";
import { readLock } from "../../shared/lock.ts";
import { sameName, sameWeights } from "../../shared/models.ts";
import { identify, isAlive } from "../../shared/owner.ts";
import { taskPath } from "../../shared/paths.ts";
import type { SeatName } from "../../shared/policy/defaults.ts";
import { type Policy, withoutHops } from "../../shared/policy/load.ts";
import { attempt, readJson, readText } from "../../shared/read.ts";
import type { Member, Owner, Panel } from "../../shared/stored.ts";
import { errorLine } from "../../shared/text.ts";
import { writeText } from "../../shared/write.ts";
import { packagePath } from "../installed.ts";
import { invocationOf, startHost } from "../sessions/launch.ts";
import { claim } from "../sessions/ownership.ts";
import { briefFor } from "./briefs.ts";
import { panelPath } from "./record.ts";

const GRACE_MS = 2000;
const POLL_MS = 20;

type Run = NonNullable<Member["run"]>;

const ISOLATION: Record<HostName, string[]> = {
  omp: [
    "--no-extensions",
    "--no-skills",
    "--no-rules",
    "--no-lsp",
    "--no-title",
    "--config",
    packagePath("overlays/panel-member.yml"),
  ],
  pi: ["--no-extensions", "--no-skills", "--no-context-files", "--no-prompt-templates", "--no-approve"],
};

function runFile(panel: Panel, task: string, extension: "brief.md" | "log" | "json"): string {
  return panelPath(panel.id, "runs", `${task}.${extension}`);
}

export async function startMember(panel: Panel, name: SeatName, member: Member, policy: Policy): Promise<void> {
  const { host, model, effort } = member.seat;
  const task = `panel-${panel.id}-${name}${member.runs > 0 ? `-${member.runs + 1}` : ""}`;
  const deadline = Date.now() + panel.deadlineSeconds * 1000;
  const invocation = invocationOf({
    task,
    host,
    cwd: panel.cwd,
    policy: withoutHops(policy),
    args: [
      "--model",
      model,
      ...(effort ? ["--thinking", effort] : []),
      "--tools",
      toolsFor(host, panel.shell).join(),
      ...ISOLATION[host],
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
    const child = startHost(invocation, claim(task, lock), { detached: true, stdio: [files[0], "ignore", files[1]] });
    for (const file of files) closeSync(file);
    await once(child, "spawn");
    child.unref();
    owner = identify(child.pid ?? 0);
  }
  Object.assign(member, { runs: member.runs + 1, run: { task, owner, deadline }, result: undefined });
}

/** Ends a member, and the commands that it is running. */
export async function stopMember(owner: Owner): Promise<void> {
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    if (isAlive(owner)) attempt(() => process.kill(-owner.pid, signal));
    for (let waited = 0; waited < GRACE_MS && isAlive(owner); waited += POLL_MS) await sleep(POLL_MS);
  }
}

/** What a member that is gone has left. */
export function resultOf(
  panel: Panel,
  { seat }: Member,
  { task, deadline }: Run,
): { result: NonNullable<Member["result"]>; text: string } {
  const left = readJson(runFile(panel, task, "json"), isReport);
  const { text = "", finished, asked = [], served = [], tokens = 0, cost = 0 } = left ?? {};
  const stranger =
    asked.find((model) => !sameName(model, seat.model)) ?? served.find((id) => !sameWeights(id, seat.model));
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
