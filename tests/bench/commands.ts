// The command, beside what Node or the hosts need anyway.

import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { identify } from "../../shared/state/processes.ts";
import { planHeaders } from "../support/plans.ts";
import { FINISH, historyOf, plantTask } from "../support/planted.ts";
import { A, B, C, type Rig } from "../support/rig.ts";
import { until } from "../support/until.ts";
import { ms, pairs, row, succeeds, timed, withRig } from "./measure.ts";

const STATE = "home/.local/state/evenkeel";
const PAIRS = 21;

/** Half of them are at work, and half have ended. Returns the processes of those at work. */
function plantFleet(rig: Rig, size: number) {
  const history = historyOf(40, Date.now() - 3_600_000);
  return Array.from({ length: size / 2 }, (_, n) => {
    const worker = spawn("sleep", ["900"], { stdio: "ignore" });
    plantTask(rig, `live${n}`, { history, owner: identify(worker.pid) });
    plantTask(rig, `ended${n}`, { history, events: FINISH });
    return worker;
  });
}

async function timeCommands(rig: Rig, size: number) {
  const time = (args: string[]) => timed(() => succeeds(rig.cli(args)));
  const node = () => timed(() => succeeds(rig.run(["node", "-e", "0"])));
  async function compare(name: string, command: () => Promise<number>, target?: number) {
    const [bare, ours] = await pairs(PAIRS, node, command);
    const figures = `${(ours / bare).toFixed(1)}× node -e 0: ${ms(ours)} against ${ms(bare)}`;
    row(`${name}, among ${size}`, figures, target && `${target}×`, target && ours / bare <= target);
  }
  let runs = 0;
  /** Each launch is put away again, so that the fleet keeps its size. */
  async function launch(...options: string[]) {
    const task = `new${runs++}`;
    const took = await time(["run", task, ...options, "--", "pi", "-p", "hello"]);
    await time(["stop", task]);
    await until(async () => (await rig.cli(["retire", task, "--force", "--purge"])).code === 0);
    return took;
  }

  // This leaves a reading, for `quota` and `pick` to go by.
  rig.script(A, { text: "ok", headers: planHeaders({ week: 0.3 }) });
  const finished = ["run", "done", "--continue", "--", "pi", "--model", A, "-p", "hello"];
  await time(finished);
  await compare("status TASK", () => time(["status", "live1"]), 1.5);
  await compare("status", () => time(["status"]), 5);
  await compare("status as Prometheus metrics", () => time(["status", "--format", "prometheus"]));
  await compare("log --since 12h", () => time(["log", "--since", "12h"]), 15);
  for (const command of ["report", "report live1", "quota", "pick strong", "resume --all"])
    await compare(command, () => time(command.split(" ")));
  await compare("run --continue, of a finished task", () => time(finished));
  await compare("run --detach --class", () => launch("--detach", "--class", "strong"));
  rig.policy({ tasks: { max_running: 1 } });
  await compare("run --detach, into the queue", () => launch("--detach"));
  let stopped = 0;
  await compare("stop TASK", async () => {
    const task = `stop${stopped++}`;
    plantTask(rig, task, { owner: identify(spawn("sleep", ["900"], { stdio: "ignore" }).pid) });
    return time(["stop", task]);
  });
  for (const command of ["stop --all", "retire --ended --force"])
    row(
      `${command}, among ${size}; one run`,
      `${((await time(command.split(" "))) / (await node())).toFixed(1)}× node -e 0`,
    );
}

export async function commands() {
  for (const size of [10, 1000]) {
    await withRig({}, async (rig) => {
      const workers = plantFleet(rig, size);
      await timeCommands(rig, size).finally(() => {
        for (const worker of workers) worker.kill();
      });
    });
  }
}

export function sessions() {
  return withRig({}, async (rig) => {
    let runs = 0;
    const args = ["pi", "--model", A, "-p", "hello"];
    const [bare, ours] = await pairs(
      11,
      () => timed(() => succeeds(rig.run(args))),
      () => timed(() => succeeds(rig.cli(["run", `t${runs++}`, "--", ...args]))),
    );
    row("one turn through evenkeel run, pi", `${(ours / bare).toFixed(2)}×: ${ms(ours)} against ${ms(bare)}`);
    const plain = () => timed(() => succeeds(rig.cli(["run", `t${runs++}`, "--", ...args])));
    for (const [name, own] of [
      ["  with --verify true and a wrapper", ["--verify", "true", "--", "nice"]],
      ["  until --detach returns", ["--detach", "--"]],
    ]) {
      const launch = async () => {
        const task = `t${runs++}`;
        const took = await timed(() => succeeds(rig.cli(["run", task, ...own, ...args])));
        await until(() => rig.record(task).state === "ended");
        return took;
      };
      const [without, added] = await pairs(11, plain, launch);
      row(name, `${(added / without).toFixed(2)}× that: ${ms(added)} against ${ms(without)}`);
    }
    const { file } = JSON.parse(rig.read(`${STATE}/tasks/t0/pointer.json`));
    const megabyte = `${JSON.stringify({ type: "custom", data: "some text\n".repeat(90) })}\n`.repeat(1000);
    for (const [total, added] of [
      [50, 50],
      [500, 450],
    ]) {
      for (let count = 0; count < added; count++) appendFileSync(file, megabyte);
      const [copy, checked] = await pairs(
        3,
        () => timed(() => rig.run(["cksum", file])),
        () => timed(() => succeeds(rig.cli(["resume", "t0", "--print"]))),
      );
      row(`validating a ${total} MB session`, `${ms(checked)}, against ${ms(copy)} for cksum`);
    }
  });
}

export function panel() {
  const seats = {
    analyst_a: { host: "pi", model: A },
    analyst_b: { host: "omp", model: B },
    judge: { host: "pi", model: C },
  };
  return withRig({ policy: { panel: seats } }, async (rig) => {
    for (const model of [A, B, C]) rig.script(model, { text: "a report", delayMs: 3000 });
    const alone = async () => {
      for (const { host, model } of [seats.analyst_b, seats.judge])
        await succeeds(rig.print(host, { load: [], model, args: ["--tools", "read,grep", "--no-extensions"] }));
    };
    const [bare, ours] = await pairs(
      3,
      () => timed(alone),
      () => timed(() => succeeds(rig.cli(["panel", "start", "Why?"]))),
    );
    row(
      "a panel, with 3 s for each reply",
      `${(ours / bare).toFixed(3)}× its slower analyst plus its judge: ${ms(ours)} against ${ms(bare)}`,
      "1.15×",
      ours / bare <= 1.15,
    );
  });
}
