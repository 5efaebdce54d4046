// Signals at random moments from launch to exit, with the timer running.
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isAlive } from "../../shared/state/processes.ts";
import { attempt, readText } from "../../shared/state/read.ts";
import { A, HOSTS, setUp, sleep, until } from "../support/index.ts";
import { promptsOf, statusOf } from "../support/sessions.ts";
import { allSteps, stepsOf } from "../support/steps.ts";

const SIGNALS = 200;
/** Fewer than the restarts after which the timer gives up. */
const MOST_PER_TASK = 4;
/** Most of a task's time goes on the timer's pauses, so several run at once. */
const LANES = 8;
const STEPS = 3;
/** How the message ends with which omp says that a session was interrupted. */
const OMPS_NOTICE = "</system-notice>";
const PATIENCE_MS = 300_000;

const blow = fc.record({
  // A moment is counted from a stage, so that a slow machine reaches the later ones too.
  stage: fc.constantFrom("launch", "launch", "session", "request", "request", "request", "last answer"),
  share: fc.nat(100),
  signal: fc.constantFrom("SIGKILL", "SIGKILL", "SIGKILL", "SIGTERM", "SIGTERM", "SIGHUP", "SIGINT"),
  withLauncher: fc.boolean(),
});
const SPAN_MS = { launch: 1500, session: 150, request: 400, "last answer": 60 };

test(`after ${SIGNALS} signals, no task has looked finished that was not, and no step has run twice`, {
  timeout: 1_200_000,
}, async () => {
  const rig = await setUp();
  const blows = await fc.sample(fc.noBias(blow), { seed: 18, numRuns: SIGNALS * 3 });
  const requestsOf = (task: string) => rig.requests.filter(({ raw }) => raw.includes(task));
  const hasLastAnswer = (task: string) => requestsOf(task).some((request) => promptsOf(request).includes("Sum up."));
  const stateOf = (task: string) =>
    attempt(() => JSON.parse(readFileSync(rig.state("tasks", task, "state.json"), "utf8")));
  const sessionOf = (task: string) =>
    readFileSync(JSON.parse(readFileSync(rig.state("tasks", task, "pointer.json"), "utf8")).file, "utf8");
  const wait = (check) => until(check, undefined, PATIENCE_MS);
  const start = (args: string[]) => rig.start(rig.cliCommand(args), { deadlineMs: PATIENCE_MS }).child.stdin.end();
  const met = new Set<string>();
  let sent = 0;
  let tasks = 0;
  rig.script(A, (request) => stepsOf(request, STEPS));

  /** Returns the host that it was meant for, or undefined if the task has ended. */
  async function strike(task: string, earlier: number | undefined) {
    const { stage, share, signal, withLauncher } = blows.pop();
    const asked = requestsOf(task).length;
    const isNewHost = ({ id, launcher, is }) =>
      id.pid !== earlier && id.pid !== launcher?.pid && ["starting", "open"].includes(is);
    await wait(() => rig.record(task).state === "ended" || (stateOf(task) && isNewHost(stateOf(task).owner)));
    const host = stateOf(task).owner.id;
    const reached = {
      launch: () => true,
      session: () => stateOf(task).owner.is === "open",
      request: () => requestsOf(task).length > asked,
      "last answer": () => hasLastAnswer(task) && requestsOf(task).length > asked,
    }[stage];
    await wait(() => reached() || !isAlive(host));
    await sleep((SPAN_MS[stage] * share) / 100);
    const group = Number(readText(`/proc/${host.pid}/stat`)?.split(") ").at(-1).split(" ")[2]);
    if (!isAlive(host) || !attempt(() => process.kill(withLauncher && group > 1 ? -group : host.pid, signal)))
      return undefined;
    sent++;
    await wait(() => !isAlive(host));
    return host.pid;
  }

  async function expectTrue(task: string) {
    const { state, attention } = await statusOf(rig, task);
    met.add(state);
    if (state === "ended")
      expect([rig.read(`work/${task}`), hasLastAnswer(task)], sessionOf(task)).toEqual([allSteps(STEPS), true]);
    expect(state, `${task}: ${JSON.stringify(stateOf(task))}`).not.toBe("failed");
    if (state === "stopped") expect(attention).toBe(false);
    return state;
  }

  async function lane() {
    while (sent < SIGNALS) {
      const number = tasks++;
      const task = `job-${100 + number}`;
      start(["run", task, "--", HOSTS[number % 2], "--model", A, "-p", `Do ${task}.`, "Sum up."]);
      let host: number | undefined;
      for (let count = 0; count < MOST_PER_TASK && sent < SIGNALS; count++) {
        host = await strike(task, host);
        if (!host) break;
        // Its launcher may be about to say how it went.
        await wait(() => stateOf(task).owner.id.pid !== host || !isAlive(stateOf(task).owner.launcher));
        if ((await expectTrue(task)) === "stopped") start(["resume", task, "--continue"]);
      }
      await until(
        () => rig.record(task).state === "ended",
        () => JSON.stringify([task, stateOf(task)]),
        PATIENCE_MS,
      );
      await expectTrue(task);
      const prompts = promptsOf(requestsOf(task).at(-1)).filter(
        (prompt) => prompt !== "carry on" && prompt !== OMPS_NOTICE,
      );
      expect(prompts, sessionOf(task)).toEqual([`Do ${task}.`, "Sum up."]);
    }
  }

  let isNight = true;
  const timer = (async () => {
    for (; isNight; await sleep(1000)) await rig.cli(["resume", "--all"]);
  })();
  await Promise.all(Array.from({ length: LANES }, lane)).finally(() => {
    isNight = false;
  });
  await timer;
  expect([...met]).toEqual(expect.arrayContaining(["dead", "stopped", "ended"]));
});
