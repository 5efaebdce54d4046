import { expect, test } from "vitest";
import { A, HOSTS, retryAfter, setUp } from "../support/index.ts";

test("of 20 workers, one probes a long cooldown that is due, and all return once it answers", {
  timeout: 300_000,
}, async () => {
  const rig = await setUp();
  const file = "home/.local/state/evenkeel/cooldowns/a%2Fstrong.json";
  const tenMinutesPass = () => rig.write(file, { ...JSON.parse(rig.read(file)), at: Date.now() - 600_001 });
  rig.script(A, { ...retryAfter(500_000), delayMs: 500 });
  await rig.print("pi");
  const workers = await Promise.all(
    Array.from({ length: 20 }, (_, n) => rig.rpc(HOSTS[n % 2], { env: { EVENKEEL_TASK: `w${n}` } })),
  );
  const round = async () => {
    rig.requests.length = 0;
    await Promise.all(workers.map((worker) => worker.prompt()));
    return rig.asked().filter((model) => model === A).length;
  };
  expect(await round()).toBe(0);
  tenMinutesPass();
  expect(await round()).toBe(1);
  expect(await round()).toBe(0);

  // A prober that was killed holds nobody up.
  const prober = workers.findIndex((worker) => worker.notices().includes("cooldown is over"));
  workers[prober].kill();
  await workers.splice(prober, 1)[0].finished;
  rig.script(A, { text: "back", delayMs: 3000 });
  tenMinutesPass();
  expect(await round()).toBe(1);
  expect(await round()).toBe(19);
});
