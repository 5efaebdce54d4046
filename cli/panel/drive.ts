// Carries a panel on until it has a verdict or needs a person, here or in a process of its own.
import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Policy } from "../../shared/policy/load.ts";
import type { Panel } from "../../shared/state/panel.ts";
import { identify, isAlive, isAnotherLiveProcess, presenceOf, thisProcess } from "../../shared/state/processes.ts";
import { say } from "../command.ts";
import { packagePath } from "../installed.ts";
import { validPolicy } from "../policy/valid.ts";
import { outcomeOf } from "./outcome.ts";
import { present } from "./present.ts";
import { membersOf, readPanel, runningIn, updatePanel } from "./record.ts";
import { cancel, collect, due, type Overrides, overdue, override, step } from "./steps.ts";

const POLL_MS = 50;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

export interface Driving extends Overrides {
  detach?: boolean;
  json?: boolean;
  /** This is the process that `--detach` left behind, so a cancel that came first stands. */
  background?: boolean;
}

function progressOf(panel: Panel): string[] {
  return membersOf(panel).flatMap(([name, { seat, run, result }]) => {
    if (!run) return [];
    const started = `${name} is at work on ${seat.model} (${seat.host}, task ${run.task})`;
    return result
      ? [started, `${name} ${result.why ? `stopped: ${result.why}` : `has finished (${result.tokens} tokens)`}`]
      : started;
  });
}

/** Looking takes no lock, so that waiting costs next to nothing. */
function needsStep(panel: Panel): boolean {
  const gone = runningIn(panel).some(([, { run }]) => presenceOf(run?.owner) === "dead");
  return gone || due(panel).length > 0 || overdue(panel, Date.now()).length > 0;
}

async function follow(first: Panel, policy: Policy, stop: AbortSignal, shown: Set<string>): Promise<Panel> {
  const { id } = first;
  for (let panel = first; ; panel = readPanel(id)) {
    // A command that only watches leaves the panel to its driver.
    if (stop.aborted) return isAnotherLiveProcess(panel.driver) ? panel : updatePanel(id, cancel);
    if (needsStep(panel)) panel = await updatePanel(id, (latest) => step(latest, policy));
    for (const line of progressOf(panel)) if (!shown.has(line) && shown.add(line)) say(line);
    if (outcomeOf(panel, true).name !== "waiting") return panel;
    await sleep(POLL_MS);
  }
}

function leaveDriver(id: string): Panel["driver"] {
  const args = [packagePath("dist/cli.mjs"), "panel", "advance", id, "--background"];
  const child = spawn(process.execPath, args, { detached: true, stdio: "ignore" });
  child.unref();
  return identify(child.pid ?? 0);
}

export async function drive(id: string, driving: Driving): Promise<number> {
  const stop = new AbortController();
  for (const signal of STOP_SIGNALS) process.on(signal, () => stop.abort());
  const known = readPanel(id);
  if (outcomeOf(known, false).name === "complete") return present(known, outcomeOf(known, false), driving.json);
  const policy = await validPolicy(known.policy);

  let panel = await updatePanel(id, async (latest) => {
    collect(latest);
    override(latest, driving, policy);
    if (!driving.background) latest.cancelled = false;
    await step(latest, policy);
    if (outcomeOf(latest, true).name !== "waiting") return;
    if (driving.detach) latest.driver = leaveDriver(id);
    else if (!isAlive(latest.driver)) latest.driver = thisProcess();
  });
  if (!driving.detach) panel = await follow(panel, policy, stop.signal, new Set(progressOf(known)));
  return present(panel, outcomeOf(panel, true), driving.json);
}
