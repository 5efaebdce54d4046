// The command, beside what Node or the hosts need anyway.

import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { identify } from "../../shared/state/processes.ts";
import { historyOf, plantTask } from "../support/planted.ts";
import { A, B, C } from "../support/rig.ts";
import { until } from "../support/until.ts";
import { ms, pairs, row, succeeds, timed, withRig } from "./measure.ts";

const STATE = "home/.local/state/evenkeel";

export function status() {
  return withRig({}, async (rig) => {
    const workers = Array.from({ length: 1000 }, () => spawn("sleep", ["300"], { stdio: "ignore" }));
    const history = historyOf(40, Date.now() - 3_600_000);
    for (const [n, { pid }] of workers.entries()) plantTask(rig, `w${n}`, { history, owner: identify(pid) });
    const node = () => timed(() => succeeds(rig.run(["node", "-e", "0"])));
    for (const [name, args, target] of [
      ["status of one task", ["status", "w1", "--check"], 1.5],
      ["status of 1,000 live tasks", ["status", "--check"], 5],
      ["  as Prometheus metrics", ["status", "--format", "prometheus"]],
      ["log --since 12h of 1,000 tasks", ["log", "--since", "12h"], 15],
      ["report of 1,000 tasks", ["report"]],
    ]) {
      const [bare, ours] = await pairs(41, node, () => timed(() => succeeds(rig.cli(args))));
      row(
        name,
        `${(ours / bare).toFixed(2)}× node -e 0: ${ms(ours)} against ${ms(bare)}`,
        target && `${target}×`,
        target && ours / bare <= target,
      );
    }
    for (const worker of workers) worker.kill();
  });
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
