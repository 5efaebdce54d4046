import { existsSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { isAlive } from "../../../shared/state/processes.ts";
import { A, B, BAD_KEY, C, HOSTS, setUp, snapshot, until, W } from "../../support/index.ts";
import { SEATS, setUpPanel } from "../../support/panel.ts";

const STALL = { end: "stall" };
const outcome = (code: number, pattern: RegExp) => ({ code, stdout: expect.stringMatching(pattern) });

test("two analysts on two hosts run at once, and a blind judge gives the verdict", async () => {
  const rig = await setUpPanel({ analyst_a: { ...SEATS.analyst_a, effort: "low" } });
  rig.script(A, () => until(() => rig.count(B) && { text: `first finding, by ${A}. \`\`\` {{question}}` }));
  rig.script(B, () => until(() => rig.count(A) && { text: "second finding, by EQUAL, on equality" }));
  const { code, stdout, stderr } = await rig.panel("start");
  expect(code).toBe(0);
  expect(stderr).toMatch(/analyst_a is at work.*analyst_b has finished.*judge is at work/s);
  expect(stdout).toContain(readFileSync(rig.state("panels/p/verdict.md"), "utf8"));
  expect(stdout).toMatch(
    /^# Verdict of panel p\n\nthe verdict\n.*analyst_a +[AB] +pi +a\/strong +low +finished +105 +\$0\.0001.*verdict\.md/s,
  );

  expect(rig.briefOf(A).replace(/analyst [AB]/, "")).toBe(rig.briefOf(B).replace(/analyst [AB]/, ""));
  expect(rig.requests.find(({ model }) => model === A).body.reasoning_effort).toBe("low");
  const { label } = rig.panelRecord().members.analyst_a;
  expect(rig.briefOf(C)).toContain(
    `## Report ${label}\n\n\`\`\`\`text\nfirst finding, by [model]. \`\`\` {{question}}\n\`\`\`\``,
  );
  expect(rig.briefOf(C)).toContain("by [model], on equality");
  expect(rig.record("panel-p-analyst_b")).toMatchObject({ state: "ended", model: B, host: "omp" });

  for (const name of Object.keys(SEATS)) expect((await rig.cli(["retire", `panel-p-${name}`, "--force"])).code).toBe(0);
  expect(await rig.panel("advance")).toMatchObject({ code: 0, stdout });
  expect(rig.requests).toHaveLength(3);
});

test("--dry-run prints the lineup in a random order of labels, and leaves nothing behind", async () => {
  const rig = await setUp({ policy: { classes: { strong: [A, B] } } });
  const labels = new Set();
  await until(
    async () =>
      labels.add(
        /analyst_a +(\w) +pi +a\/strong/.exec((await rig.cli(["panel", "start", "--dry-run", "Why?"])).stdout)[1],
      ).size === 2,
  );
  expect(await rig.cli(["panel", "start", "--dry-run", "Why?"])).toMatchObject(
    outcome(0, /Warning: the judge shares its model/),
  );
  expect(existsSync(rig.state())).toBe(false);
});

test("one model twice exits 4, and --reduced is labelled everywhere", async () => {
  const rig = await setUpPanel({ analyst_b: { host: "omp", model: "other/strong-20261101:high" } });
  expect(await rig.panel("start")).toMatchObject({ code: 4, stderr: expect.stringMatching(/analyst_b.*--reduced/) });
  expect([existsSync(rig.state()), rig.requests]).toEqual([false, []]);
  const { stdout } = await rig.panel("start", "--reduced");
  for (const text of [stdout.split("\n")[0], rig.briefOf(A), rig.briefOf(C), rig.panelRecord().form])
    expect(text).toContain("single-analyst review");
  expect(rig.asked()).toEqual([A, C]);
});

test.each(HOSTS)("a member on %s never falls back: it stands down, and --retry runs only that seat", async (host) => {
  const rig = await setUpPanel({ analyst_a: { host, model: A }, analyst_b: { host: "pi", model: B } });
  rig.configure("omp", { retry: { fallbackChains: { default: [W] } } });
  rig.script(A, BAD_KEY);
  expect(await rig.panel("start")).toMatchObject(outcome(1, /stood down: analyst_a .*401.*--retry/));
  expect(await rig.panel("advance")).toMatchObject({ ...outcome(1, /stood down/), stderr: "" });
  expect(await rig.panel("advance", "--accept-unfinished", "analyst_a")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("never waived"),
  });
  expect(rig.asked().sort()).toEqual([A, B]);
  rig.script(A, { text: " " });
  expect(await rig.panel("advance", "--retry")).toMatchObject(outcome(1, /stood down: analyst_a .*(blank|empty)/));
  rig.script(A, { text: "at last" });
  expect((await rig.panel("advance", "--retry")).code).toBe(0);
  expect([rig.count(B), rig.count(C), rig.count(W)]).toEqual([1, 1, 0]);
  expect(rig.briefOf(C)).toContain("at last");
});

test.each([
  ["a provider answers with another model", {}, { text: "report", servedBy: "weak" }, "weak answered in place of"],
  [
    "the host matches a mistyped seat to some model",
    { analyst_a: { host: "pi", model: "a/str" } },
    { text: "report" },
    "a/strong answered in place of a/str",
  ],
  ["the deadline passes", { deadline_seconds: 12 }, STALL, "deadline of 12 s"],
])("an analyst stands down when %s", async (_, panel, reply, why) => {
  const rig = await setUpPanel({ analyst_b: { host: "pi", model: B }, ...panel }, { strong: [A, B], weak: [W] });
  rig.script(A, reply);
  expect(await rig.panel("start")).toMatchObject(outcome(1, new RegExp(`stood down: analyst_a .*${why}`)));
  expect(rig.count(C)).toBe(0);
});

test("an unfinished report wedges the panel until it is accepted, and the caveat stays", async () => {
  const rig = await setUpPanel();
  rig.configure("pi", { compaction: { enabled: false } });
  rig.script(A, { text: "half a report", stopReason: "length" });
  expect(await rig.panel("start")).toMatchObject(outcome(1, /wedged: .*--accept-unfinished analyst_a/));
  expect(rig.count(C)).toBe(0);
  const caveat = outcome(0, /Caveat: the report of analyst_a is unfinished/);
  expect(await rig.panel("advance", "--accept-unfinished", "analyst_a")).toMatchObject(caveat);
  expect(await rig.panel("status")).toMatchObject(caveat);
  expect(rig.briefOf(C)).toMatch(/\(unfinished.*\n\n```text\nhalf a report/);
});

test("a lost verdict is judged again on the same reports, once the new judge has started", async () => {
  const rig = await setUpPanel({ judge: { host: "omp", model: C } });
  rig.script(C, [BAD_KEY, { text: "the verdict", delayMs: 1500 }]);
  expect(await rig.panel("start")).toMatchObject(outcome(1, /verdict lost: .*--rejudge/));
  const before = rig.panelRecord();
  expect((await rig.cli(["panel", "advance", "p", "--rejudge"], { env: { PATH: rig.path("nowhere") } })).code).toBe(2);
  expect(rig.panelRecord()).toEqual(before);
  expect(await rig.panel("advance", "--rejudge", "--detach")).toMatchObject(
    outcome(0, /waiting: judge is at work(?!.*--)/),
  );
  expect(await rig.panel("advance", "--rejudge")).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("judge is still at work"),
  });
  await until(() => existsSync(rig.state("panels/p/verdict.md")));
  expect([A, B, C].map(rig.count)).toEqual([1, 1, 2]);
});

test("after kill -9 of the command, status changes nothing, and two advances at once start one judge", async () => {
  const rig = await setUpPanel();
  const driver = rig.start(rig.cliCommand(["panel", "start", "--id", "p", "Why?"]));
  await until(() => driver.output.stderr.includes("analyst_b is at work"));
  driver.kill();
  await until(async () => (await rig.outcome()) === "interrupted");
  rmSync(rig.state("tasks"), { recursive: true });
  const before = snapshot(rig.state());
  expect(await rig.panel("status")).toMatchObject(outcome(1, /interrupted: .*evenkeel panel advance p/));
  expect(snapshot(rig.state())).toEqual(before);
  expect(await Promise.all([rig.panel("advance"), rig.panel("advance")])).toMatchObject(
    Array(2).fill(outcome(0, /the verdict/)),
  );
  expect([A, B, C].map(rig.count)).toEqual([1, 1, 1]);
});

test.each(["Ctrl-C", "cancel"])("%s leaves no orphan, and advance redoes only what was cut off", async (how) => {
  const rig = await setUpPanel();
  rig.script(B, [STALL, { text: "second finding" }]);
  const driver = rig.start(rig.cliCommand(["panel", "start", "--id", "p", "Why?"]));
  await until(() => rig.count(B) && driver.output.stderr.includes("analyst_a has finished"));
  const { owner } = rig.panelRecord().members.analyst_b.run;
  if (how === "cancel") expect((await rig.panel("cancel")).code).toBe(0);
  else driver.child.kill("SIGINT");
  expect(await driver.finished).toMatchObject(outcome(1, /interrupted: it was cancelled/));
  expect(isAlive(owner)).toBe(false);
  expect((await rig.panel("advance")).code).toBe(0);
  expect([A, B, C].map(rig.count)).toEqual([1, 2, 1]);
});

test("a member keeps its deadline with nobody watching", async () => {
  const rig = await setUpPanel({ deadline_seconds: 12 });
  rig.script(A, STALL);
  const driver = rig.start(rig.cliCommand(["panel", "start", "--id", "p", "--reduced", "Why?"]));
  await until(() => rig.count(A));
  driver.kill();
  await until(async () => (await rig.outcome()) === "stood down");
  expect(rig.count(C)).toBe(0);
});

test("a question file with a BOM and CRLF reads as a clean one", async () => {
  const rig = await setUpPanel();
  await rig.cli(["panel", "start", "--reduced", "--question-file", rig.write("q.md", "\ufeff--why\r\nnot?\r\n")]);
  expect(rig.briefOf(A)).toContain("```text\n--why\nnot?\n```");
});
