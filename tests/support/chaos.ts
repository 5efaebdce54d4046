// One host session under random faults and random interference, checked against what the provider received.
import * as fc from "fast-check";
import {
  A,
  B,
  BAD_KEY,
  bash,
  C,
  type HostName,
  OVERLOADED,
  openRig,
  refusal,
  retryAfter,
  THROTTLED,
  W,
} from "./rig.ts";
import { sleep, until } from "./until.ts";

const CLASS = [A, B, C];
const FRAGMENT = "a fragment of round";

const PASSING = {
  limit: () => THROTTLED,
  statedLimit: () => retryAfter(1),
  overload: () => OVERLOADED,
  serverError: () => refusal(500, "Oops"),
  html: () => ({ status: 502, body: "<html><title>502 Bad Gateway</title></html>" }),
  reset: () => ({ end: "drop" }),
  resetAfterText: (text) => ({ text, end: "drop" }),
  errorAfterText: (text) => ({ text, status: 200, body: { error: { message: "Overloaded" } } }),
  halfACall: () => ({ ...bash("echo half >> log"), end: "drop" }),
  cut: (text) => ({ text, end: "cut" }),
  stall: (text) => ({ text, end: "stall" }),
};
/** No wait mends these, so a round has too few to use the class up. */
const LASTING = { empty: () => ({}), badKey: () => BAD_KEY, badRequest: () => refusal(400, "No") };
const FAULTS = { ...PASSING, ...LASTING };

const ROUND = fc.record({
  passing: fc.array(fc.option(fc.constantFrom(...Object.keys(PASSING)), { freq: 3 }), { maxLength: 3 }),
  lasting: fc.option(fc.constantFrom(...Object.keys(LASTING)), { freq: 2 }),
  lastingAt: fc.nat(3),
  action: fc.constantFrom(
    "none",
    "steer",
    "follow_up",
    "abort",
    "switch",
    "new_session",
    "compact",
    "compact in mid-run",
  ),
  actionAt: fc.nat(1),
  model: fc.constantFrom(...CLASS),
});

const textOf = ({ content }) => (typeof content === "string" ? content : JSON.stringify(content ?? ""));
const marks = (messages, pattern: RegExp) => messages.flatMap((message) => textOf(message).match(pattern) ?? []);

const outline = ({ model, body: { messages } }) =>
  `  ${model}: ${messages
    .slice(1)
    .slice(-5)
    .map((one) => `${one.role} ${textOf(one).slice(-40).trim()}`)
    .join(" | ")}`;

/** Returns what went wrong. */
export async function chaos(host: HostName, seed: number, rounds: number): Promise<string[]> {
  const rig = await openRig({
    policy: { classes: { strong: CLASS }, fallback: { cooldown_seconds: 1, timeout_seconds: 2 } },
  });
  // On a steer, omp would move a command to the background, which this scripted model does not follow.
  const inOrder = { interruptMode: "wait", bash: { autoBackground: { enabled: false } } };
  rig.configure(host, {
    ...inOrder,
    compaction: { keepRecentTokens: 10 },
    retry: { fallbackChains: { default: [W] } },
  });
  const problems: string[] = [];
  const answers: string[] = [];
  /** Prompts that the user cut off, which are owed nothing. */
  const excused = new Set<string>();
  let round = { name: "", faults: [], count: 0, actionAt: 0, act: async () => {} };

  /** A model that runs one command for each prompt, and then says that it is done. */
  function work({ body: { messages, tools, tool_choice } }) {
    if (!tools || tool_choice === "none") return { text: "A summary." };
    const of = (role: string) => messages.filter((message) => message.role === role);
    const done = marks(of("assistant"), /(?<=done )job-\w+/g);
    const open = marks(of("user"), /job-\w+/g).filter((job) => !done.includes(job) && !excused.has(job));
    const due = open.find((job) => !marks(of("tool"), /job-\w+/g).includes(job));
    if (due) return bash(`echo ${due} | tee -a log`);
    if (open.length === 0 && !excused.has(round.name)) problems.push(`${round.name}: a turn with nothing to answer`);
    answers.push(...open);
    return { text: open.map((job) => `done ${job}`).join(", ") || "Nothing to do." };
  }

  for (const model of CLASS) {
    rig.script(model, async (request) => {
      const [now, count] = [round, round.count++];
      const leftOver = [...request.raw.matchAll(/a fragment of round (job-\w+)/g)].find(([, job]) => !excused.has(job));
      if (leftOver) problems.push(`${now.name}: the context holds ${leftOver[0]}`);
      if (count === now.actionAt) await now.act();
      return FAULTS[now.faults[count]]?.(`${FRAGMENT} ${now.name}`) ?? work(request);
    });
  }

  try {
    const session = await rig.rpc(host, { deadlineMs: rounds * 30_000 });
    const state = async () => (await session.send("get_state")).data;
    for (const [n, plan] of (await fc.sample(fc.noBias(ROUND), { seed, numRuns: rounds })).entries()) {
      const [name, extra] = [`job-${n}`, `job-${n}x`];
      const owed = [name];
      let interference: Promise<unknown> = Promise.resolve();
      const cutOff = (command: string) => {
        excused.add(name);
        interference = session.send(command);
        return sleep(n % 3 === 0 ? 0 : 100);
      };
      const queue = (command: string) => owed.push(extra) && session.send(command, { message: extra });
      const actions = {
        steer: () => queue("steer"),
        follow_up: () => queue("follow_up"),
        abort: () => cutOff("abort"),
        "compact in mid-run": () => cutOff("compact"),
        switch: () => session.choose(plan.model),
      };
      const faults = plan.passing.toSpliced(plan.lastingAt, 0, plan.lasting);
      const story = `${name} (seed ${seed}: ${plan.action} at ${plan.actionAt}, ${faults})`;
      round = {
        name,
        faults,
        count: 0,
        actionAt: plan.actionAt,
        act: async () => void (await actions[plan.action]?.()),
      };
      if (plan.action === "new_session" || plan.action === "compact") await session.send(plan.action);

      const known = problems.length;
      const { success, error } = await session.send("prompt", { message: name });
      const isOver = async () => {
        if (!excused.has(name) && owed.some((job) => !answers.includes(job)) && rig.record().state !== "failed")
          return false;
        await interference;
        const { isStreaming, isCompacting } = await state();
        return !isStreaming && !isCompacting && ["idle", "failed"].includes(rig.record().state);
      };
      if (!success) problems.push(`${story}: ${error}`);
      await until(
        isOver,
        () =>
          `the end of ${story}: ${JSON.stringify(rig.record())}\n${session.notices().slice(-600)}\n${session.output.stderr}`,
        40_000,
      );
      // omp starts a run again after compacting it.
      if (excused.has(name)) await sleep(300).then(() => until(isOver));

      const log = rig.exists("work/log") ? rig.read("work/log").split("\n") : [];
      for (const job of owed) {
        const counts = [answers, log].map((list) => list.filter((other) => other === job).length);
        if (counts.some((count) => (excused.has(job) ? count > 1 : count !== 1)))
          problems.push(`${job} was answered and run ${counts} times`);
      }
      if (log.includes("half")) problems.push("half a tool call was run");
      const [{ model }, record] = [await state(), rig.record()];
      if (
        record.model !== `${model.provider}/${model.id}` ||
        (record.state !== "idle" && !excused.has(name)) ||
        record.drift === "other"
      )
        problems.push(`the host is on ${model.id}, and the record says ${JSON.stringify(record)}`);
      const requests = rig.requests.splice(0);
      if (requests.some(({ model }) => !CLASS.includes(model))) problems.push("a request left the class");
      if (problems.length > known) problems.push(`in ${story}`, ...requests.map(outline));
      session.events.length = 0;
    }
    return problems;
  } finally {
    await rig.close();
  }
}
