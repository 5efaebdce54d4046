import { appendFileSync, existsSync, readFileSync, statSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { A, bash, HOSTS, setUp, sleep, snapshot, until } from "../support/index.ts";
import { pointerOf, runTask } from "../support/sessions.ts";

test.each(HOSTS)(
  "after kill -9 at 15 seeded moments on %s, resume continues the right conversation or refuses",
  { timeout: 900_000 },
  async (host) => {
    const rig = await setUp();
    rig.script(A, ({ raw }) =>
      raw.includes("go on") ? { text: "done" } : { ...bash("true"), text: ["a", "b"], gapMs: 10 },
    );
    const outcomes = new Set();
    const stages = fc.constantFrom("launch", "pointer", "request");
    const moments = fc.sample(fc.noBias(fc.record({ stage: stages, ms: fc.nat(400) })), {
      seed: 4,
      numRuns: 15,
    });
    for (const [n, { stage, ms }] of moments.entries()) {
      const task = `task-${n}`;
      const worker = rig.start(rig.cliCommand(["run", task, "--", host, "--model", A, "-p", `marker-${n}.`]));
      worker.child.stdin.end();
      // A moment is counted from a stage, so that a slow machine reaches the later ones too.
      await until(
        {
          launch: () => existsSync(rig.state("tasks", task)),
          pointer: () => existsSync(rig.state("tasks", task, "pointer.json")),
          request: () => rig.requests.some(({ raw }) => raw.includes(`marker-${n}.`)),
        }[stage],
      );
      await sleep(ms);
      worker.kill();
      await worker.finished;

      const before = snapshot(rig.state("tasks", task));
      const { code, stderr } = await rig.cli(["resume", task, "--", "-p", "go on"]);
      outcomes.add(code);
      if (code === 0) {
        expect(new Set(rig.requests.at(-1).raw.match(/marker-\d+\./g))).toEqual(new Set([`marker-${n}.`]));
      } else {
        expect([code, stderr]).toEqual([3, expect.stringContaining(`evenkeel run ${task}`)]);
        expect(snapshot(rig.state("tasks", task))).toEqual(before);
      }
    }
    expect(outcomes).toEqual(new Set([0, 3]));
  },
);

test.each([300, 20_000, 10_000_000])(
  "validating a 500 MB session of %i-byte entries takes under 150 MB",
  async (bytes) => {
    const rig = await setUp();
    await runTask(rig, "pi");
    const { file } = pointerOf(rig);
    let parentId = JSON.parse(readFileSync(file, "utf8").trim().split("\n").at(-1)).id;
    for (let n = 0; statSync(file).size < 500e6; ) {
      const lines = Array.from({ length: Math.ceil(5e6 / bytes) }, () => {
        const entry = {
          type: "message",
          id: `e${n++}`,
          parentId,
          message: { role: "user", content: "x".repeat(bytes) },
        };
        parentId = entry.id;
        return `${JSON.stringify(entry)}\n`;
      });
      appendFileSync(file, lines.join(""));
    }
    // Linux carries a parent's peak over a fork, so the command is started by a small shell.
    const peak = rig.write("peak.cjs", "process.on('exit', () => console.error(process.resourceUsage().maxRSS));");
    const [node, ...args] = rig.cliCommand(["resume", "t", "--print"]);
    const { code, stderr } = await rig.run(["sh", "-c", '"$@"; exit $?', "sh", node, "-r", peak, ...args]);
    expect(code).toBe(0);
    expect(Number(stderr) * 1024).toBeLessThan(150e6);
  },
);
