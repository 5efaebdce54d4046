// A turn and a hop in a long conversation, beside the bare host's turn in the same conversation.
import { readdirSync } from "node:fs";
import { createInterface } from "node:readline";
import { A, B, HOSTS, type HostName, type Rig, retryAfter } from "../support/rig.ts";
import { sleep } from "../support/until.ts";
import { median, ms, pairs, row, succeeds, withRig } from "./measure.ts";

const [WARM_UP, PAIRS, HOPS] = [15, 61, 11];

/** The host's own first exchange, repeated. */
async function conversation(rig: Rig, host: HostName, entries: number) {
  await succeeds(rig.print(host, { load: [], args: ["--session-dir", rig.path("s")] }));
  const text = rig.read(`s/${readdirSync(rig.path("s")).find((name) => name.endsWith(".jsonl"))}`);
  const written = text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const exchange = written.filter(({ message }) => ["user", "assistant"].includes(message?.role));
  const entry = (n: number) => ({ ...exchange[n % 2], id: `e${n}`, parentId: n ? `e${n - 1}` : written.at(-1).id });
  return text + Array.from({ length: entries }, (_, n) => `${JSON.stringify(entry(n))}\n`).join("");
}

const READ = { tool: { name: "read", args: { path: "notes.txt" } } };

/** Returns a function that takes one turn, and gives the time from its prompt to its end. */
async function open(rig: Rig, host: HostName, name: string, text: string, load: string[]) {
  const args = [host === "omp" ? "--resume" : "--session", rig.write(`${name}/session.jsonl`, text)];
  const { child, choose } = await rig.rpc(host, { load, args, env: { EVENKEEL_TASK: name }, deadlineMs: 900_000 });
  const end = host === "pi" ? '"type":"agent_settled"' : '"type":"agent_end"';
  let ended = () => {};
  createInterface({ input: child.stdout }).on("line", (line) => line.includes(end) && ended());
  const turn = async () => {
    await sleep(60); // omp skips 20 ms of its work for a prompt that comes sooner.
    rig.requests.length = 0;
    const started = performance.now();
    await new Promise<void>((resolve) => {
      ended = resolve;
      child.stdin.write(`${JSON.stringify({ type: "prompt", message: "hello" })}\n`);
    });
    return performance.now() - started;
  };
  return Object.assign(turn, { choose });
}

/** A bare session and one with evenkeel, of the same long conversation. */
async function openBoth(rig: Rig, host: HostName, entries: number) {
  rig.configure(host, { compaction: { enabled: false } });
  rig.write("work/notes.txt", "notes");
  const text = await conversation(rig, host, entries);
  return { bare: await open(rig, host, "bare", text, []), ours: await open(rig, host, "ours", text, ["suite"]) };
}

/** From one request of a run to the next, around a tool call. */
const toolTurn = (rig: Rig, turn: () => Promise<number>, model: string) => async () => {
  rig.script(model, [READ, { text: "ok" }]);
  await turn();
  return rig.requests[1].at - rig.requests[0].at;
};

/** From a refusal that follows a tool call, to the equal's request. */
export async function hopInMidRun() {
  for (const host of HOSTS) {
    for (const entries of [300, 3000]) {
      await withRig({}, async (rig) => {
        const { bare, ours } = await openBoth(rig, host, entries);
        await pairs(WARM_UP, toolTurn(rig, bare, A), toolTurn(rig, ours, A));
        const hop = async () => {
          await sleep(1100);
          await pairs(2, toolTurn(rig, bare, A), toolTurn(rig, ours, A));
          rig.script(A, [READ, retryAfter(1)]);
          await ours();
          if (rig.asked().join() !== [A, A, B].join()) throw new Error(`not a hop: ${rig.asked()}`);
          const took = rig.requests[2].at - rig.requests[1].at;
          return { took, turn: await toolTurn(rig, bare, A)() };
        };
        const hops = [];
        for (let count = 0; count < HOPS; count++) hops.push(await hop());
        const [turn, took] = [median(hops.map((one) => one.turn)), median(hops.map((one) => one.took))];
        const figures = `${(took / turn).toFixed(2)} tool turns: ${ms(took)} against ${ms(turn)}`;
        row(`a hop in mid-run, ${host}, ${entries} entries`, figures, "2", took / turn <= 2);
      });
    }
  }
}

export async function longSession() {
  for (const host of HOSTS) {
    for (const entries of [1000, 10_000]) {
      await withRig({}, async (rig) => {
        const { bare, ours } = await openBoth(rig, host, entries);
        const withTool = (turn: () => Promise<number>, model: string) => toolTurn(rig, turn, model);
        const compare = async (name: string, baseline: () => Promise<number>, turn: () => Promise<number>) => {
          await pairs(WARM_UP, baseline, turn);
          const [theirs, guarded] = await pairs(PAIRS, baseline, turn);
          const ratio = guarded / theirs;
          row(name, `${ratio.toFixed(3)}×: ${ms(guarded)} against ${ms(theirs)}`, "1.10×", ratio <= 1.1);
        };
        /** Both sessions take every turn, so that they stay as long as each other. */
        const hop = async (seconds: number) => {
          await sleep(1100);
          await pairs(2, bare, ours);
          const turn = await bare();
          rig.script(A, [retryAfter(seconds), { text: "ok" }]);
          await ours();
          if (rig.asked().join() !== [A, B].join()) throw new Error(`not a hop: ${rig.asked()}`);
          return { turn, took: rig.requests[1].at - rig.requests[0].at };
        };

        await compare(`a prompt, ${host}, ${entries} entries`, bare, ours);
        await compare("  a tool turn", withTool(bare, A), withTool(ours, A));
        const hops = [];
        for (let count = 1; count <= HOPS; count++) hops.push(await hop(count < HOPS ? 1 : 3600));
        const [turn, took] = [median(hops.map((one) => one.turn)), median(hops.map((one) => one.took))];
        const turns = took / turn;
        row("  a hop", `${turns.toFixed(2)} turns: ${ms(took)} against ${ms(turn)}`, "2", turns <= 2);
        await bare.choose(B);
        await compare("  a prompt on a stand-in", bare, ours);
        await compare("  a tool turn on a stand-in", withTool(bare, B), withTool(ours, B));
      });
    }
  }
}
