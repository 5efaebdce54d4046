// Scores a night from the work, the providers' notes and the alerts. It never asks evenkeel. Pure.
import { HOSTS, W } from "../../support/rig.ts";
import { METERED, type Night, PLANS, REPLY_SECONDS, type Task, TOOL_SECONDS, USD_PER_REPLY } from "./plan.ts";
import type { Served } from "./providers.ts";

export interface Morning {
  /** For each task, the lines of its file `steps`, and when the last was written. */
  work: Record<string, { lines: string[]; at: number }>;
  served: Served[];
  alerts: { tasks: string[]; message: string }[];
}

export const sum = (numbers: number[]) => numbers.reduce((total, one) => total + one, 0);

export const canBeDone = ({ habit }: Task) => !["claims", "loops", "opens a dialog"].includes(habit);

export const isDone = ({ name, steps }: Task, work: Morning["work"]) => new Set(work[name].lines).size === steps;

/** The time until its last step, or until dawn, less its own work and the times when no work could be done at all. */
function secondsLost(task: Task, night: Night, { work }: Morning) {
  const { lines, at } = work[task.name];
  const end = isDone(task, work) ? at + TOOL_SECONDS / 2 : night.dawn;
  // A command that was running when every model went down still had work to do.
  const ofEveryModel = night.troubles.filter(({ models }) => models.length > PLANS.length);
  const blackouts = [night.reboot, ...ofEveryModel.map(({ from, to }) => ({ from: from + TOOL_SECONDS, to }))];
  const overlaps = blackouts.map(({ from, to }) => Math.max(0, Math.min(to, end) - Math.max(from, task.launchAt)));
  return end - task.launchAt - new Set(lines).size * (REPLY_SECONDS + TOOL_SECONDS) - sum(overlaps);
}

export function judge(night: Night, morning: Morning) {
  const { work, served, alerts } = morning;
  const done = night.tasks.filter((task) => isDone(task, work)).map(({ name }) => name);
  const told = alerts.flatMap(({ tasks }) => tasks);
  const doable = night.tasks.filter(canBeDone);
  const count = (isCounted: (one: Served) => boolean) => served.filter(isCounted).length;
  const lostOn = (hosts: readonly string[]) =>
    sum(doable.filter(({ host }) => hosts.includes(host)).map((task) => secondsLost(task, night, morning)));
  return {
    doable: doable.length,
    done: done.length,
    untold: night.tasks.filter(({ name }) => !done.includes(name) && !told.includes(name)).length,
    // A task that got done with nobody's help needed no alert.
    falseAlerts: told.filter((name) => done.includes(name)).length,
    repeated: sum(Object.values(work).map(({ lines }) => lines.length - new Set(lines).size)),
    refused: count(({ result }) => result === "refused"),
    outsideClass: count(({ model }) => model === W),
    secondsLost: lostOn(HOSTS),
    secondsLostOnOmp: lostOn(["omp"]),
    secondsLostOnPi: lostOn(["pi"]),
    usd: count(({ model, result }) => model === METERED && result === "answered") * USD_PER_REPLY,
  };
}

export type Score = ReturnType<typeof judge>;
