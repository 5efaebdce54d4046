// A scripted Jev, and sessions large enough to be judged.
import { existsSync } from "node:fs";
import { A, type HostName, type HostOptions, type Rig, setUp, until } from "./index.ts";

export const JEV = "jev/jev-latest";

export function verdict(finished: number) {
  const answer = (probabilities: Record<string, number>) => {
    const [choice, confidence] = Object.entries(probabilities).sort((a, b) => b[1] - a[1])[0];
    return { type: "choice", choice, confidence, probabilities };
  };
  const answers = {
    done: answer({ finished, not_finished: 1 - finished, unclear: 0 }),
    shape: answer({ hands_on: 1, coordinating: 0, unclear: 0 }),
  };
  return { json: { model: "jev-1", answers, usage: { input_tokens: 1000, output_tokens: null } } };
}
export const [YES, NO] = [verdict(0.98), verdict(0.05)];

/** Text that omp's loop guard does not take for a loop. */
export const filler = (seed: string) => Array.from({ length: 150 }, (_, n) => `${seed}${n * 7919}`).join(" ");

/** Both hosts compact by themselves above 100,000 of A's 200,000 tokens. */
export async function setUpJudged(host: HostName, compaction: object = {}, ompCompaction: object = {}) {
  const rig = await setUp({
    policy: { compaction: { mode: "auto", share_context: true, metrics_file: "~/metrics.jsonl", ...compaction } },
  });
  rig.configure("pi", { compaction: { keepRecentTokens: 20, reserveTokens: 100_000 } });
  rig.configure("omp", {
    compaction: {
      keepRecentTokens: 20,
      thresholdTokens: 100_000,
      methodOrder: ["soft"],
      asyncEnabled: false,
      autoContinue: false,
      ...ompCompaction,
    },
  });
  rig.script(JEV, YES);
  const env = { TYPESAFE_API_KEY: "lab-judge-key", TYPESAFE_BASE_URL: `http://127.0.0.1:${rig.provider.port}/jev` };
  const metrics = (event: string) =>
    (existsSync(rig.path("home/metrics.jsonl")) ? rig.read("home/metrics.jsonl").split("\n").slice(0, -1) : [])
      .map((line) => JSON.parse(line))
      .filter((line) => line.event === event);
  const recorded = async (event: string, count = 1, timeoutMs = 30_000) =>
    until(
      () => metrics(event)[count - 1],
      () => `${event} in ${rig.read("home/metrics.jsonl")}`,
      timeoutMs,
    );

  return {
    ...rig,
    jevEnv: env,
    metrics,
    recorded,
    judged: () => rig.requests.filter(({ model }) => model === JEV),
    /** Scripts the agent's turns. A summary request, which offers no tools, is answered apart. */
    turns(replies: object[], summary: object = { text: "a summary" }) {
      let turn = 0;
      rig.script(A, ({ body }) => (body.tools ? replies[Math.min(turn++, replies.length - 1)] : summary));
    },
    /** A session with one small exchange behind it. */
    async begin(launch: HostOptions = {}) {
      const session = await rig.rpc(host, { ...launch, env: { ...env, ...launch.env } });
      await session.prompt(filler("first"));
      return session;
    },
  };
}

export const SMALL = { text: filler("small") };
export const LARGE = { text: filler("large"), inputTokens: 70_000 };
export const turnCount = (rig: Pick<Rig, "requests">) => rig.requests.filter(({ body }) => body.tools).length;
