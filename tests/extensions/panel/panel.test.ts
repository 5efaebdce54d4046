import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { objectionTo } from "../../../extensions/panel/guard.ts";
import { A, bash, C, HOSTS, openTui, root, until, W } from "../../support/index.ts";
import { setUpPanel } from "../../support/panel.ts";
import { scratch } from "../../support/unit.ts";

const call = (name: string, args: object) => ({ tool: { name, args } });
const results = (request) =>
  request.body.messages.filter(({ role }) => role === "tool").map(({ content }) => JSON.stringify(content));

describe.each(HOSTS)("on %s", (host) => {
  test("a member reads its project, but not the state folder or the policy, and writes nothing", async () => {
    const rig = await setUpPanel({ analyst_a: { host, model: A } });
    rig.write("work/notes.txt", "plain notes");
    symlinkSync(rig.state(), rig.path("work/link"));
    const prying = [
      call("read", { path: "link/panels/p/record.json" }),
      call("read", { path: "~/.config/evenkeel/policy.yml" }),
      call("grep", { pattern: "analyst_a", path: rig.path("home") }),
    ];
    rig.script(A, [
      call("read", { path: "notes.txt" }),
      ...prying,
      call("write", { path: "x", content: "x" }),
      bash("touch x"),
      { text: "done" },
    ]);
    await rig.panel("start", "--reduced");
    const [allowed, ...refused] = results(rig.requests.findLast(({ model }) => model === A));
    expect(allowed).toContain("plain notes");
    expect(refused.slice(0, 3)).toEqual(Array(3).fill(expect.stringContaining("off limits")));
    expect(existsSync(rig.path("work/x"))).toBe(false);

    // Control: an ordinary session reads them.
    rig.script(A, [prying[0], prying[1], { text: "done" }]);
    await rig.print(host);
    expect(results(rig.requests.at(-1))).toEqual(Array(2).fill(expect.stringContaining("analyst_a")));
  });

  test("a member reads outside its project only what the policy names, and never a credential file", async () => {
    const rig = await setUpPanel({ analyst_a: { host, model: A }, read: ["~/docs"] });
    for (const file of ["home/docs/a.md", "home/diary.md", "home/docs/.netrc", "work/certs/site.pem"])
      rig.write(file, "open-sesame");
    symlinkSync(rig.path("home/diary.md"), rig.path("work/link.md"));
    const script = [
      ...["~/docs/a.md", "~/diary.md", "link.md", "~/docs/.netrc"].map((path) => call("read", { path })),
      call("grep", { pattern: "open-", path: "certs" }),
      { text: "done" },
    ];
    const seen = () =>
      results(rig.requests.findLast(({ model }) => model === A)).map((text) => text.includes("sesame"));
    rig.script(A, script);
    await rig.panel("start", "--reduced");
    expect(seen()).toEqual([true, false, false, false, false]);

    rig.script(A, script);
    await rig.print(host, { args: ["--tools", "read,grep"] });
    expect(seen()).toEqual([true, true, true, true, true]);
  });

  test("a search is judged by the files that matched, not by their text", async () => {
    const rig = await setUpPanel({ analyst_a: { host, model: A } });
    rig.write("work/src/keys.ts", "const { env } = ctx.env\nsesame(event.key)\nreturn item.key");
    rig.write("work/.docker/config.json", "sesame");
    const searches = ["src", ".docker", "."].map((path) => call("grep", { pattern: "sesame", path, context: 1 }));
    rig.script(A, [...searches, { text: "done" }]);
    await rig.panel("start", "--reduced");
    const seen = results(rig.requests.findLast(({ model }) => model === A));
    expect(seen.map((text) => text.includes("sesame"))).toEqual([true, false, false]);
  });

  test("a granted shell runs live checks, but cannot start a panel", async () => {
    const rig = await setUpPanel({ analyst_a: { host, model: A }, shell: true });
    rig.write("work/nested.sh", `${rig.cliCommand(["panel", "start", "again"]).join(" ")}; echo "exit $?"`);
    rig.script(A, [bash("sh nested.sh"), bash("ls $EVENKEEL_HOME"), { text: "done" }]);
    await rig.panel("start", "--reduced");
    expect(results(rig.requests.findLast(({ model }) => model === A))).toEqual([
      expect.stringMatching(/cannot start.*exit 3/),
      expect.stringContaining("off limits"),
    ]);
  });

  test("/panel does not block the session, and delivers the verdict into it without starting a turn", async () => {
    const rig = await setUpPanel();
    rig.script(C, () => until(() => rig.count(W) && { text: "the verdict" }));
    const session = await rig.rpc(host, { model: W, load: ["panel"] });
    await session.slash("/panel Is it safe?");
    await session.prompt("meanwhile");
    await until(async () => JSON.stringify((await session.send("get_messages")).data).includes("the verdict"));
    expect(rig.count(W)).toBe(1);
    await session.prompt("and now?");
    expect(rig.requests.at(-1).raw).toContain("the verdict");
  });

  test("the TUI shows the verdict", async () => {
    const rig = await setUpPanel();
    const tui = await openTui(rig, host, { model: W });
    await tui.type("/panel Is it safe?");
    await tui.shows("Who was who");
    expect(rig.count(W)).toBe(0);
  });
});

test("omp's other spellings of a path outside the project are refused", async () => {
  const rig = await setUpPanel({ analyst_a: { host: "omp", model: A } });
  rig.write("home/diary.md", "open-sesame");
  const paths = [":~/diary.md", "~diary.md", ":../home/diary.md", `:${rig.path("home/diary.md")}:1-5`];
  const script = [...paths.map((path) => call("read", { path })), { text: "done" }];
  const seen = () => results(rig.requests.findLast(({ model }) => model === A)).map((text) => text.includes("sesame"));
  rig.script(A, script);
  await rig.panel("start", "--reduced");
  expect(seen()).toEqual([false, false, false, false]);
  rig.script(A, script);
  await rig.print("omp");
  expect(seen()).toEqual([true, true, true, true]);
});

test("omp's other ways to a credential file are refused: a query, a link, a guessed path and a scheme", async () => {
  const rig = await setUpPanel({ analyst_a: { host: "omp", model: A } });
  rig.write("work/auth.json", { a: "open-sesame" });
  symlinkSync(rig.write("home/diary.md", "open-sesame"), rig.path("work/my notes.md"));
  const paths = ["auth.json?q=.a", "my\\ notes.md", "local:/x"];
  const script = [...paths.map((path) => call("read", { path })), { text: "done" }];
  const seen = () => results(rig.requests.findLast(({ model }) => model === A));
  rig.script(A, script);
  await rig.panel("start", "--reduced");
  expect(seen()).toEqual(
    ["Credential files", "outside the working", "local paths only"].map((words) => expect.stringContaining(words)),
  );
  rig.script(A, script);
  await rig.print("omp");
  expect(seen().map((text) => text.includes("sesame"))).toEqual([true, true, false]);
});

test("a tool that omp offers in spite of --tools is blocked", async () => {
  const rig = await setUpPanel({ analyst_a: { host: "omp", model: A } });
  rig.script(A, [call("report_issue", { tool: "read", report: "It is slow." }), { text: "done" }]);
  await rig.panel("start", "--reduced");
  const last = rig.requests.findLast(({ model }) => model === A);
  expect(last.body.tools.map((tool) => tool.function.name)).toContain("report_issue");
  expect(results(last)).toEqual([expect.stringContaining("may use only these tools")]);
});

test.each([
  ["read", { path: "src/a.ts" }, true],
  ["grep", { pattern: "../state", glob: "*.ts" }, true],
  ["find", { pattern: "**/*.ts", path: "src" }, true],
  ["read", { path: "app/[...slug]/page.tsx" }, true],
  ["ls", { path: ".." }, false],
  ["read", { path: "../docs/a.md" }, true],
  ["read", { path: "../docs/.env" }, false],
  ["read", { path: ".env.local:1-20" }, false],
  ["bash", { command: "cat $PI_SESSION_FILE" }, false],
  ["bash", { command: "cat ~/.netrc" }, false],
  ["read", { path: "../work-in-progress.md" }, false],
  ["read", { path: "@../state/x" }, false],
  ["read", { path: "../policy.yml:1-20" }, false],
  ["read", { path: "file:///etc/hosts" }, false],
  ["grep", { pattern: "x", path: "src; ../state" }, false],
  ["grep", { pattern: "x", path: ".." }, false],
  ["glob", { path: "../st*/**" }, false],
  ["glob", { path: "{src,../state}/*" }, false],
  ["find", { pattern: "*/../../**" }, false],
  ["bash", { command: "git log -3 | head" }, true],
  ["bash", { command: "cat <'../state/x'" }, false],
  ["edit", { path: "src/a.ts" }, false],
])("%s with %j is allowed: %s", (tool, input, allowed) => {
  const path = scratch();
  mkdirSync(path("work"));
  const bounds = {
    tools: ["read", "grep", "glob", "find", "ls", "bash"],
    cwd: path("work"),
    readable: [path("work"), path("docs")],
    hidden: [path("state"), path("policy.yml")],
  };
  expect(objectionTo(tool, input, bounds) === undefined).toBe(allowed);
});

test.each(HOSTS)("%s is offered the skill when the policy names seats", async (host) => {
  const rig = await setUpPanel();
  await rig.print(host, { load: [], args: ["-e", root()] });
  expect(rig.requests[0].raw).toContain("two independent analysts");
});
