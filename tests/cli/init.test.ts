import { cpSync, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { A, B, BAD_KEY, C, HOSTS, openTerminal, root, setUp, W, withoutHostsWords } from "../support/index.ts";

const POLICY = "home/.config/evenkeel/policy.yml";

test("in a pipe, init writes a starter whose models both hosts know, and never overwrites", async () => {
  const rig = await setUp({ policy: null });
  expect(await rig.cli(["overlay"])).toMatchObject({ code: 2, stderr: expect.stringContaining("evenkeel init") });
  expect((await rig.cli(["init"])).code).toBe(0);
  const env = { ANTHROPIC_API_KEY: "lab", DEEPSEEK_API_KEY: "lab", OPENAI_API_KEY: "lab" };
  const { findings, notes } = JSON.parse((await rig.cli(["check", "--json"], { env })).stdout);
  expect([findings, notes]).toEqual([[], HOSTS.map((host) => expect.stringContaining(`not installed in ${host}`))]);
  rig.policy("# mine");
  for (const args of [[], ["--class", `x=${A}`]]) expect((await rig.cli(["init", ...args])).code).toBe(2);
  expect(rig.read(POLICY)).toBe("# mine");
});

test.each(["strong", "strong=equal", `strong=${A},${A}`])("--class %s is refused", async (written) => {
  const rig = await setUp({ policy: null });
  expect((await rig.cli(["init", "--class", written])).code).toBe(2);
  expect(existsSync(rig.path(POLICY))).toBe(false);
});

test("after one command, the plain hosts stay in the class and print no warning", async () => {
  const rig = await setUp({ policy: null });
  rig.configure("omp", { retry: { fallbackChains: { default: [W] } } });
  const { code, stdout } = await rig.cli(["init", "--class", `strong = ${A}, ${B}`, "--install"]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/into omp\n.*into pi\nNothing wrong.*\n$/)]);
  for (const host of HOSTS) {
    expect(withoutHostsWords((await rig.print(host, { load: [] })).stderr).trim()).toBe("");
  }
  rig.script(A, BAD_KEY);
  for (const host of HOSTS) expect((await rig.print(host, { load: [] })).code).toBe(0);
  expect(rig.asked().filter((model) => model !== A)).toEqual([B, B]);

  cpSync(root("dist"), rig.path("later/dist"), { recursive: true });
  cpSync(root("build"), rig.path("later/build"), { recursive: true });
  rig.write("later/entry.mjs", 'export { default } from "./dist/suite.mjs";');
  rig.write("later/dist/sources.json", { hash: "another" });
  const later = await rig.run([process.execPath, rig.path("later/dist/cli.mjs"), "check"]);
  expect([later.code, later.stdout.match(/another version/g)?.length]).toEqual([1, 2]);
});

test.each([
  [["--install"], [A, C, B, A]],
  [[], [A, C, A]],
])("after init %j, a subagent of Pi's own example extension asks %j", async (install, asked) => {
  const rig = await setUp({ policy: null });
  await rig.cli(["init", "--class", `easy=${C},${B}`, ...install]);
  rig.write("home/.pi/agent/agents/kid.md", `---\nname: kid\ndescription: Helps\nmodel: ${C}\n---\n`);
  rig.script(A, [{ tool: { name: "subagent", args: { agent: "kid", task: "say hi" } } }, { text: "done" }]);
  rig.script(C, BAD_KEY);
  const example = root("node_modules/@earendil-works/pi-coding-agent/examples/extensions/subagent/index.ts");
  expect((await rig.print("pi", { load: [], args: ["-e", example] })).code).toBe(0);
  expect(rig.asked()).toEqual(asked);
});

test("on a terminal, init asks for equals, an alert command and the hosts", async () => {
  const rig = await setUp({ policy: null });
  const terminal = await openTerminal(rig, ["sh", "-c", '"$@"; sleep 60', "sh", ...rig.cliCommand(["init"])]);
  await terminal.shows("Which models");
  for (const model of [C, A]) {
    await terminal.write(model);
    await terminal.shows("1 match");
    await terminal.key("Tab");
    await terminal.key("C-u");
  }
  await terminal.key("Enter");
  await terminal.shows("Which providers bill", 60_000);
  await terminal.key("Space");
  await terminal.key("Enter");
  await terminal.shows("How many dollars");
  await terminal.type("$20");
  await terminal.shows("Which command");
  await terminal.type("cat > told");
  await terminal.shows("into omp");
  await terminal.key("n");
  await terminal.shows("into pi");
  await terminal.key("y");
  await terminal.shows("not installed in omp");
  expect(await terminal.screen()).not.toContain("not installed in pi");
  expect(parse(rig.read(POLICY))).toEqual({
    classes: { strong: [C, A] },
    spending: { paid: ["a"], max_usd_per_day: 20 },
    alerts: { command: ["sh", "-c", "cat > told"] },
  });
  expect(rig.read("home/.config/evenkeel/told")).toContain("test");
});

test("init exits 1, and does not claim to have installed, when Pi's settings are corrupt", async () => {
  const rig = await setUp();
  rig.write("home/.pi/agent/settings.json", "{ not json");
  const { code, stdout } = await rig.cli(["init", "--install"]);
  expect([code, stdout.includes("Installed evenkeel into pi")]).toEqual([1, false]);
});
