import { appendFileSync, cpSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { A, B, BAD_KEY, C, HOSTS, setUp, snapshot, until } from "../../support/index.ts";
import { POINTER, pointerOf, resume, runArgs, runTask } from "../../support/sessions.ts";

const editLines = (file: string, edit: (lines: string[], at: number) => void) => {
  const lines = readFileSync(file, "utf8").split("\n");
  edit(
    lines,
    lines.findIndex((line) => line.includes("the marker") && line.includes('"user"')),
  );
  writeFileSync(file, lines.join("\n"));
};

describe.each(HOSTS)("resume on %s", (host) => {
  test("refuses whenever there is doubt, with every byte intact", async () => {
    const rig = await setUp();
    await runTask(rig, host);
    const pointer = pointerOf(rig);
    const { file, dir } = pointer;
    const repoint = (changes: object) => rig.write(POINTER, { ...pointer, ...changes });
    const link = (path: string) => {
      renameSync(path, `${path}.real`);
      symlinkSync(`${path}.real`, path);
    };
    const copyTo = (path: string) => {
      cpSync(file, path);
      return path;
    };
    const harms: [string, () => unknown][] = [
      ["the pointer is missing", () => rmSync(rig.path(POINTER))],
      ["the pointer is missing", () => [rmSync(rig.path(POINTER)), copyTo(`${dir}/second.jsonl`)]],
      ["the pointer is malformed", () => rig.write(POINTER, '{"version": 1, "ta')],
      ["the pointer is a symlink", () => link(rig.path(POINTER))],
      ["belongs to task other", () => repoint({ task: "other" })],
      [
        "a session of task other",
        () =>
          repoint({ dir: rig.state("tasks/other/sessions"), file: copyTo(rig.state("tasks/other/sessions/x.jsonl")) }),
      ],
      ["not directly in the approved", () => repoint({ file: copyTo(`${dir}/sub/x.jsonl`) })],
      ["not directly in the approved", () => repoint({ file: `${dir}/../sessions/x.jsonl` })],
      ["not a regular .jsonl", () => link(file)],
      ["not a regular .jsonl", () => repoint({ file: copyTo(`${dir}/x.txt`) })],
      ["not another", () => repoint({ id: "another" })],
      ["is missing", () => rmSync(file)],
      ["is empty", () => writeFileSync(file, "")],
      ["is corrupt", () => editLines(file, (lines, at) => lines.splice(at, 1, "garbage"))],
      ["is corrupt", () => editLines(file, (lines, at) => lines.splice(at, 1, lines[at].slice(0, 60)))],
      ["is corrupt", () => editLines(file, (lines, at) => lines.splice(at, 1))],
      ["/gone is gone", () => repoint({ cwd: rig.path("gone") })],
    ];
    cpSync(rig.state(), rig.path("clean"), { recursive: true, verbatimSymlinks: true });
    for (const [cause, harm] of harms) {
      harm();
      const before = snapshot(rig.state());
      const { code, stderr } = await resume(rig);
      expect([code, stderr]).toEqual([3, expect.stringMatching(cause)]);
      expect(stderr.includes("evenkeel adopt t <file>")).toBe(stderr.includes("Candidates:"));
      expect(snapshot(rig.state())).toEqual(before);
      rmSync(rig.state(), { recursive: true });
      cpSync(rig.path("clean"), rig.state(), { recursive: true, verbatimSymlinks: true });
    }
    expect(rig.requests).toHaveLength(1);
  });

  test("lists the candidates, and adopt is the way out", async () => {
    const rig = await setUp();
    await runTask(rig, host);
    const { file } = pointerOf(rig);
    rmSync(rig.path(POINTER));
    expect(await rig.status()).toContain(" · session: the pointer is missing");
    expect((await resume(rig)).stderr).toMatch(/20\d\d-\S+Z +\d+ bytes +"the marker" +\S+\.jsonl/);
    expect((await rig.cli(["adopt", "other", file])).code).toBe(3);
    expect((await rig.cli(["adopt", "t", file])).code).toBe(0);
    expect(pointerOf(rig)).toMatchObject({ host, file, model: A });
    expect((await resume(rig)).code).toBe(0);
    expect(rig.requests[1].raw).toContain("the marker");
  });

  test("a valid pointer wins over a newer sibling, and a torn last line is fine, then and later", async () => {
    const rig = await setUp();
    await runTask(rig, host);
    const { file, dir } = pointerOf(rig);
    appendFileSync(file, '{"type":"message","id":"to');
    writeFileSync(`${dir}/9999.jsonl`, readFileSync(file, "utf8").replace("the marker", "a decoy"));
    expect([(await resume(rig, "second")).code, (await resume(rig, "third")).code]).toEqual([0, 0]);
    expect(rig.requests[2].raw).toMatch(/the marker.*second.*third/);
  });

  test("refuses while the owner lives, even without its launcher; then one of two racers wins", async () => {
    const rig = await setUp();
    await runTask(rig, host);
    rig.script(A, [{ end: "stall" }, { text: "won", delayMs: 1000 }]);
    const first = rig.start(rig.cliCommand(["resume", "t", "--", "-p", "hold"]));
    first.child.stdin.end();
    await until(() => rig.requests.length === 2);
    first.child.kill("SIGKILL");
    expect(await resume(rig)).toMatchObject({ code: 3, stderr: expect.stringContaining("still alive") });
    expect((await rig.cli(["retire", "t", "--force"])).code).toBe(3);
    first.kill();
    await first.finished;
    const racers = await Promise.all([resume(rig), resume(rig), resume(rig)]);
    expect(racers.map(({ code }) => code).sort()).toEqual([0, 3, 3]);
    expect(rig.requests).toHaveLength(3);
  });

  test("--print gives a command that works in awkward paths, with the policy and no prompt, mode or key", async () => {
    const rig = await setUp({ prefix: `evenkeel it's "odd" $HOME ` });
    const env = { EVENKEEL_POLICY: rig.write("own.yml", { classes: { strong: [A, C] } }) };
    await rig.cli(
      runArgs(host, "--thinking", "low", "--no-skills", "--api-key", "hush-hush", "--mode", "json", "-p", "the marker"),
      { env },
    );
    const { stdout } = await rig.cli(["resume", "t", "--print"]);
    expect(stdout).toMatch(/--session-dir .* --(resume|session) .*\.jsonl.* --thinking low --no-skills\n$/);
    expect(stdout + rig.read(POINTER)).not.toMatch(/hush|marker|--mode\b/);
    rig.script(A, BAD_KEY);
    expect((await rig.run(["sh", "-c", `${stdout.trim()} -p again`], { cwd: "/" })).code).toBe(0);
    expect(rig.requests.at(-1)).toMatchObject({
      model: C,
      raw: expect.stringContaining("the marker"),
      body: { reasoning_effort: "low" },
    });
    expect(rig.asked()).not.toContain(B);
  });

  test("refuses a model that only resembles the recorded one, and clears a stale record kept elsewhere", async () => {
    const rig = await setUp();
    await rig.cli(runArgs(host, "-p", "go"), { env: { EVENKEEL_LIVE_MODEL_FILE: rig.path("record") } });
    expect(await rig.status()).toBe(`state: ended · model: ${A}`);
    const catalogue = host === "omp" ? "home/.omp/agent/models.yml" : "home/.pi/agent/models.json";
    rig.write(catalogue, rig.read(catalogue).replaceAll('"strong"', '"strong-mini"'));
    const code = host === "omp" ? 1 : 3; // omp refuses by itself.
    expect(await resume(rig)).toMatchObject({ code, stderr: expect.stringContaining(`${A}-mini`) });
    expect([pointerOf(rig).model, await rig.status()]).toEqual([
      A,
      expect.stringMatching(/^state: failed .* run-error: the host (exited with 1|no longer has a\/strong)/),
    ]);
    expect((await rig.cli(["resume", "t", "--", "--model", B, "-p", "go"])).code).toBe(0);
    expect(rig.asked()).toEqual([A, B]);
  });
});

describe("resume on Pi", () => {
  test("control: the host alone starts afresh on a missing file", async () => {
    const rig = await setUp();
    await rig.print("pi", { load: [], args: ["--session", rig.path("lost.jsonl")] });
    expect(rig.requests.map(({ body }) => body.messages.filter(({ role }) => role === "user").length)).toEqual([1]);
    expect(rig.read("lost.jsonl")).toContain('"type":"session"');
  });
});
