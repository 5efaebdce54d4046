import { appendFileSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { setUp } from "../support/index.ts";
import { pointerOf, runTask } from "../support/sessions.ts";

test.each([300, 20_000, 10_000_000])(
  "validating a 500 MB session of %i-byte entries takes under 200 MB",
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
    expect(Number(stderr) * 1024).toBeLessThan(200e6);
  },
);
