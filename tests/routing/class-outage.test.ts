// What a fleet sends, and what it pays, when a whole class goes down and comes back.
import { describe, expect, test } from "vitest";
import { A, B, bash, C, HOSTS, OVERLOADED, retryAfter, setUp, until } from "../support/index.ts";

const OK = { text: "ok" };
const WITH_PAID = { policy: { classes: { strong: [A, C] }, spending: { paid: [C] } } };

/** Each has had an answer, so that its host's slow start is behind it. */
async function openTasks(rig, host, ...tasks: string[]) {
  const sessions = await Promise.all(tasks.map((task) => rig.rpc(host, { env: { EVENKEEL_TASK: task } })));
  await Promise.all(sessions.map((session) => session.prompt()));
  rig.requests.length = 0;
  return sessions;
}

describe.each(HOSTS)("on %s", (host) => {
  test("a session does not ask the equals that have just refused another", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A, B, C] } } });
    const sessions = await openTasks(rig, host, "first", "second");
    for (const model of [A, B, C]) rig.script(model, retryAfter(600));
    for (const [n, task] of ["first", "second"].entries()) {
      await sessions[n].send("prompt", { message: "more" });
      await until(() => rig.record(task).state === "waiting");
    }
    expect(rig.asked()).toEqual([A, B, C, A]);
  });

  test("when a plan and a paid equal reset together, nothing is paid while one task tries the plan", async () => {
    const rig = await setUp(WITH_PAID);
    const sessions = await openTasks(rig, host, "first", "second");
    const resetAt = Date.now() + 10_000;
    const limit = (lateSeconds: number) => () =>
      Date.now() < resetAt
        ? retryAfter(Math.ceil((resetAt - Date.now()) / 1000) + lateSeconds)
        : { ...OK, delayMs: 2500 };
    rig.script(A, limit(0.5));
    rig.script(C, limit(0));
    const runs = sessions.map((session) => session.prompt());
    await until(() => ["first", "second"].every((task) => rig.record(task).state === "waiting"));
    rig.requests.length = 0;
    await Promise.all(runs);
    expect(rig.asked()).toEqual([A, A]);
  });

  test("a plan that keeps asking for a moment more does not keep a task from a paid equal", async () => {
    const rig = await setUp(WITH_PAID);
    rig.script(A, retryAfter(2.1));
    rig.script(C, [retryAfter(3), OK]);
    expect((await rig.print(host)).stdout).toBe("ok\n");
  });

  test("when a paid equal is the first to answer after an outage, the plan gets the next request", async () => {
    const rig = await setUp(WITH_PAID);
    rig.script(A, OVERLOADED);
    rig.script(C, (_, count) => {
      if (count === 0) return OVERLOADED;
      rig.script(A, OK);
      return count === 1 ? bash("true") : OK;
    });
    expect((await rig.print(host)).code).toBe(0);
    expect(rig.asked().slice(-2)).toEqual([C, A]);
  });
});
