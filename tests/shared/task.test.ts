// The reducer and the assessment, on a fake clock.

import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { assess } from "../../shared/task/assess.ts";
import { historyEvents } from "../../shared/task/history-events.ts";
import { reduce } from "../../shared/task/reduce.ts";
import { hasLeft, isTaskState, newTask } from "../../shared/task/state.ts";
import { holdsFor } from "../support/unit.ts";

const MINUTE = 60_000;
const QUIET_MS = 15 * MINUTE;
const DONE = { is: "done" };
const BAD_KEY = { is: "failed", kind: "auth", error: "401" };

/** One task with its host, its timer and its sender, which do only what the assessment says. */
function world(mode = "print") {
  const clock = { at: 1.8e12, uptimeMs: 1e6 };
  const self = {
    clock,
    state: newTask(clock),
    isAlive: false,
    hasCheck: false,
    hosts: 0,
    timerRanAt: undefined,
    told: [],
    history: [],
    report(...events) {
      for (const event of events) {
        const after = reduce(self.state, event, { ...clock });
        self.history.push(...historyEvents(self.state, event, after).map((entry) => entry.event));
        self.state = after;
      }
      return self;
    },
    assess: () =>
      assess(self.state, { task: "t", presence: self.isAlive ? "alive" : "dead", clock, timerRanAt: self.timerRanAt }),
    id: () => ({ pid: 10 + self.hosts, start: `${self.hosts}` }),
    launch(isByTimer = false) {
      self.hosts++;
      self.isAlive = true;
      const facts = { quietSeconds: QUIET_MS / 1000 };
      return self.report({
        type: "launched",
        launcher: self.id(),
        mode,
        expectsRun: mode === "print",
        isByTimer,
        hasCheck: self.hasCheck,
        facts,
        activity: "starting",
      });
    },
    open: () => self.report({ type: "opened", host: self.id(), mode }),
    run: () => self.report({ type: "run", mode }),
    settle: (outcome) => self.report({ type: "settled", outcome, mode }),
    exit(how = {}) {
      self.isAlive = false;
      return self.report({ type: "exited", ...how });
    },
    pass(ms: number) {
      clock.at += ms;
      clock.uptimeMs += ms;
      return self;
    },
    timer() {
      self.timerRanAt = clock.at;
      if (!self.isAlive) self.exit();
      return self.assess().restart?.action === "start" ? self.launch(true) : self;
    },
    send() {
      if (!self.isAlive) self.exit();
      for (const { event, key } of self.assess().due) {
        self.told.push({ event, key });
        self.report({ type: "told", key });
      }
      return self.told.map(({ event }) => event);
    },
  };
  return self;
}

const running = (mode?: string) => world(mode).launch().open().run();

const STEPS = {
  open: (task) => task.state.owner.is === "starting" && task.open(),
  run: (task) => task.run(),
  answer: (task) => task.settle(DONE),
  fail: (task) => task.settle(BAD_KEY),
  limit: (task) => task.settle({ is: "failed", kind: "quota", error: "429", retryAt: task.clock.at + 30 * MINUTE }),
  call: (task, n) => task.report({ type: "call-finished", digest: `${n % 3}` }),
  wait: (task, n) =>
    task.report({ type: "waiting", until: task.clock.at + n * MINUTE, className: "c", mayNeedPerson: n % 2 === 0 }),
  dialog: (task, n) => task.report({ type: "dialog", isOpen: n % 2 === 0 }),
  exit: (task, n) => task.exit({ code: [0, 0, 0, 1, 143][n % 5] }),
  kill: (task) => Object.assign(task, { isAlive: false }),
};
const OUTSIDE = {
  stop: (task) => (task.isAlive ? task : task.exit()).report({ type: "stop" }),
  resume: (task) => !task.isAlive && task.launch(),
  timer: (task) => task.timer(),
  send: (task) => task.send(),
  pass: (task, n) => task.pass(n * MINUTE),
  jump: (task, n) => Object.assign(task.clock, { at: task.clock.at + (n - 10) * 60 * MINUTE }),
};
const usual = ["open", "run", "answer", "exit", "timer"];
const steps = fc.array(
  fc.tuple(fc.constantFrom(...Object.keys(STEPS), ...Object.keys(OUTSIDE), ...usual), fc.nat(20)),
  { maxLength: 60, size: "max" },
);

test("every history of events, kills and clock jumps ends finished, stopped, due for a restart, or told exactly once", async () => {
  const endings = new Set();
  const property = fc.property(fc.noBias(steps), fc.boolean(), (history, hasTimer) => {
    const task = world().launch();
    /** What has really happened, kept apart from the reducer. */
    const truth = { isAnswered: false, isFinished: false, isStopped: false };
    for (const [name, n] of history) {
      const wasAlive = task.isAlive;
      const hosts = task.hosts;
      const hasOpened = task.state.owner.is !== "starting" || ["open", "exit", "kill"].includes(name);
      if (name in STEPS && !(wasAlive && hasOpened)) continue;
      (STEPS[name] ?? OUTSIDE[name])(task, n);
      if (name === "stop" && !truth.isFinished) truth.isStopped = true;
      if (name === "resume" && !wasAlive) truth.isStopped = false;
      if (["run", "answer", "fail", "limit"].includes(name)) truth.isAnswered = name === "answer";
      if (name === "exit") truth.isFinished = truth.isAnswered && n % 5 < 3;
      if (task.hosts > hosts) truth.isFinished = false;

      const { label, attention, due, restart, incidents } = task.assess();
      expect(isTaskState(JSON.parse(JSON.stringify(task.state)))).toBe(true);
      if (label === "ended") expect(truth.isFinished).toBe(true);
      if (name === "timer" && truth.isStopped) expect(task.hosts).toBe(hosts);
      if (label === "stopped") expect([attention, due, restart]).toEqual([false, [], undefined]);
      if (due.length > 0) expect(attention).toBe(true);
      if (attention) expect(incidents.length).toBeGreaterThan(0);
    }

    // The host does nothing more, and the night goes by.
    for (let minutes = 0; minutes < 60; minutes++) {
      task.pass(MINUTE).send();
      if (hasTimer && task.assess().restart?.action === "start") return void endings.add("due for a restart");
    }
    const { label, incidents, attention } = task.assess();
    if (label === "ended" || label === "stopped") return void endings.add(label);
    expect([attention, incidents.length]).toEqual([true, 1]);
    expect(task.told.filter(({ key }) => key === incidents[0].key)).toHaveLength(1);
    expect(new Set(task.told.map(({ key }) => key)).size).toBe(task.told.length);
    endings.add("told");
  });
  await fc.assert(property, { seed: 20270102, numRuns: 1000 });
  expect(endings).toEqual(new Set(["ended", "stopped", "due for a restart", "told"]));
});

test.each([
  ["before its session opens", () => world().launch()],
  ["before its first request", () => world().launch().open()],
  ["in a run", () => running()],
  ["after its last answer", () => running().settle(DONE)],
])("a task that is killed %s is cut off, and one that goes quiet there is stalled", (_, reach) => {
  expect(reach().exit({ signal: "SIGKILL" }).assess()).toMatchObject({ label: "dead", restart: { action: "start" } });
  expect([
    reach().pass(QUIET_MS).assess().label,
    reach()
      .pass(QUIET_MS + 1)
      .assess().label,
  ]).toEqual(["working", "stalled"]);
});

test("a wait stalls only once its end is long past, whatever the date says", () => {
  const task = running();
  task.report({ type: "waiting", until: task.clock.at + 60 * MINUTE, className: "c", mayNeedPerson: false });
  task.clock.at += 600 * MINUTE;
  expect(task.pass(60 * MINUTE + QUIET_MS).assess().label).toBe("waiting");
  task.clock.at -= 6000 * MINUTE;
  expect(task.pass(1).assess().label).toBe("stalled");
});

test("a task that keeps dying is restarted five times with growing pauses, and only giving up is told", () => {
  const task = running();
  const starts = [];
  for (let seconds = 0; seconds < 3600; seconds += 5) {
    if (task.exit().timer().isAlive) starts.push(seconds);
    task.send();
    task.pass(5000);
  }
  expect([starts, task.send()]).toEqual([[0, 15, 45, 105, 195], ["gave_up"]]);
});

test("restarts that bring progress go on without a pause and without end", () => {
  const task = running();
  for (let n = 0; n < 100; n++) {
    expect(task.exit().timer().isAlive).toBe(true);
    task
      .open()
      .run()
      .report({ type: "call-finished", digest: `${n}` });
  }
  expect(task.send()).toEqual([]);
});

test.each([
  ["a minute before", MINUTE, 3 * MINUTE],
  ["over two minutes before", 2 * MINUTE + 1, 0],
])("with a timer that last ran %s, a crash is told after its hold", (_, agoMs, holdMs) => {
  const task = running().timer().pass(agoMs).exit();
  const crashedAt = task.clock.at;
  while (task.send().length === 0) task.pass(1000);
  expect(task.clock.at - crashedAt).toBe(holdMs);
});

test("a look at a task changes neither its outcome nor what has been told", () => {
  const task = running("rpc").exit({ signal: "SIGKILL" });
  task.send();
  expect(task.launch().open().assess()).toMatchObject({ label: "idle", attention: true, due: [] });
  expect([task.exit({ code: 0 }).assess().label, task.send(), task.history]).toEqual([
    "dead",
    ["dead"],
    ["dead", "relaunched"],
  ]);
});

test("a stop wins over a restart that the timer had already decided on, and over what the dying host still does", () => {
  expect(running().exit().report({ type: "stop" }).launch(true).state).toMatchObject({
    work: { is: "stopped" },
    owner: { is: "killed" },
  });
  const { state } = running().report({ type: "stop" }).settle(DONE).run().exit({ code: 0 });
  expect([state.work, hasLeft(state.owner)]).toEqual([{ is: "stopped" }, true]);
});

test("a call that needed an approval is not forgotten over a kill, before or after the last reply", () => {
  const refused = () => running().report({ type: "call-finished", unapprovedTool: "bash" });
  expect(refused().settle(DONE).exit({ signal: "SIGKILL" }).state.work.kind).toBe("approval");
  expect(refused().exit().timer().open().run().settle(DONE).exit({ code: 0 }).state.work.kind).toBe("approval");
});

describe("with a check", () => {
  const answered = (task) => task.open().run().settle(DONE).report({ type: "exited", code: 0 });
  const launched = () => {
    const task = world();
    task.hasCheck = true;
    return task.launch();
  };

  test("whatever the checks and the kills, only a pass is a finish, and the agent is sent back three times at most", async () => {
    const step = fc.constantFrom("pass", "fail", "fail", "fail", "fail", "kill in check", "kill in run");
    await holdsFor(
      fc.property(fc.array(step, { minLength: 1, size: "max", maxLength: 20 }), (steps) => {
        const task = answered(launched());
        let sentBack = 0;
        for (const name of steps) {
          if (task.state.work.is !== "checking") break;
          expect(task.assess().label).toBe("working");
          if (name === "kill in check")
            task.exit().launch(true).report({ type: "check-started", launcher: task.id(), process: task.id() });
          else task.report({ type: "checked", failure: name === "pass" ? undefined : "exited with 1" });
          expect(task.assess().label === "ended").toBe(name === "pass");
          if (task.state.work.is !== "starting") continue;
          sentBack++;
          answered(name === "kill in run" ? task.open().run().exit().launch(true) : task);
        }
        expect(sentBack).toBeLessThanOrEqual(3);
        if (task.state.work.is === "failed") expect([sentBack, task.state.work.kind]).toEqual([3, "verify"]);
      }),
    );
  });

  test("a person's own question does not finish it", () => {
    const task = answered(launched()).exit();
    task.report(
      { type: "opened", host: { pid: 99, start: "by hand" }, mode: "tui" },
      { type: "run", mode: "tui" },
      { type: "settled", outcome: DONE, mode: "tui" },
    );
    expect(task.exit({ code: 0 }).assess()).toMatchObject({ label: "stopped", next: "evenkeel resume t --continue" });
  });
});

test("a task's time leaves out its waits, and what follows the last sign of life of a host that vanished", () => {
  const task = running().pass(MINUTE);
  task.report({ type: "waiting", until: task.clock.at + 30 * MINUTE, className: "c", mayNeedPerson: false });
  task.pass(30 * MINUTE).report({ type: "wait-over" });
  task.pass(2 * MINUTE).report({ type: "progress", activity: "model", agoMs: 0 });
  task.isAlive = false;
  expect(task.pass(600 * MINUTE).timer().state.spent.workedMs).toBe(3 * MINUTE);
});

test("an engine's tries before a stated reset use up no restart", () => {
  const task = running();
  const limit = { is: "failed", kind: "quota", error: "429", retryAt: task.clock.at + 120 * MINUTE };
  for (let tries = 0; tries < 10; tries++) task.settle(limit).exit({ code: 1 }).launch(true).open().run();
  expect(
    task
      .settle(limit)
      .exit({ code: 1 })
      .pass(120 * MINUTE)
      .assess().restart,
  ).toEqual({ action: "start" });
});
