import * as fc from "fast-check";
import { expect, test } from "vitest";
import { A, B, C, HOSTS, OVERLOADED, refusal, retryAfter, setUp, sleep, W } from "../support/index.ts";

const PROMPTS = 6;

test("20 real hosts on a flapping provider: no request leaves the class, and each prompt is answered once", {
  timeout: 300_000,
}, async () => {
  const rig = await setUp({ policy: { classes: { strong: [A, B, C] }, fallback: { cooldown_seconds: 1 } } });
  rig.configure("omp", { retry: { fallbackChains: { default: [W], [`${A}:hi`]: [B, W] } } });
  const faults = [
    OVERLOADED,
    retryAfter(1),
    refusal(500, "Oops"),
    { end: "drop" },
    refusal(401, "Invalid API key retry-after-ms=500"),
  ];
  const weather = await fc.sample(fc.noBias(fc.option(fc.constantFrom(...faults), { freq: 2 })), {
    seed: 7,
    numRuns: 500,
  });
  const answered = [];
  const answer = ({ raw }) => {
    answered.push(raw.match(/prompt-\d+-\d+/g).at(-1));
    return { text: "ok", delayMs: 50 };
  };
  rig.script(A, (request, count) => weather[count % weather.length] ?? answer(request));
  for (const model of [B, C]) rig.script(model, answer);

  const workers = await Promise.all(
    Array.from({ length: 20 }, (_, n) => rig.rpc(HOSTS[n % 2], { env: { EVENKEEL_TASK: `w${n}` } })),
  );
  const sent = [];
  await Promise.all(
    workers.map(async (worker, n) => {
      for (let turn = 0; turn < PROMPTS; turn++) {
        sent.push(`prompt-${n}-${turn}`);
        await worker.prompt(`prompt-${n}-${turn}`);
        await sleep(600);
      }
    }),
  );
  expect(answered.sort()).toEqual(sent.sort());
  expect(rig.asked()).not.toContain(W);
  expect(rig.requests.length).toBeGreaterThan(sent.length + 5);
  expect(JSON.parse((await rig.cli(["status", "--json"])).stdout).map(({ state }) => state)).toEqual(
    Array(20).fill("idle"),
  );
});
