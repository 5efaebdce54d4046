// The commands of the guide to running overnight, as they are written there, typed into a real terminal.
import { chmodSync, readFileSync } from "node:fs";
import { join } from "shlex";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { noteAlerts } from "../support/alerts.ts";
import { A, bash, openTerminal, root, setUp, until } from "../support/index.ts";

const MODEL = "anthropic/claude-sonnet-5";

function blocksOf(page: string, language: string) {
  const text = readFileSync(root(`docs/${page}.md`), "utf8").replaceAll(MODEL, A);
  return [...text.matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, "gs"))].map(([, block]) => block);
}

test("each command of the guide works, and so does the manual's sandbox", async () => {
  const rig = await setUp();
  const [limits] = blocksOf("overnight", "yaml").map((block) => parse(block));
  const alerts = noteAlerts(rig);
  rig.policy({ ...limits, alerts: { command: alerts.alertCommand } });
  chmodSync(rig.write("bin/evenkeel", `#!/bin/sh\nexec ${join(rig.cliCommand([]))} "$@"\n`), 0o700);
  chmodSync(rig.write("bin/npm", "#!/bin/sh\ntest -e done\n"), 0o700);
  rig.script(A, ({ body }) => (body.messages.at(-1).role === "tool" ? { text: "It is done." } : bash("touch done")));
  await rig.run(["sh", "-c", "git init && git -c user.name=a -c user.email=a@b commit --allow-empty -m first"]);

  const terminal = await openTerminal(rig, ["bash", "--norc"], { env: { EVENKEEL_TASK: undefined } });
  let typed = 0;
  async function type(commands: string) {
    await terminal.enter(`clear; . ${rig.write("commands", commands)}; echo "block-${++typed}-exit-$?"`);
    return until(
      async () => (await terminal.screen()).match(new RegExp(`.*block-${typed}-exit-\\d+`, "s"))?.[0],
      terminal.screen,
      60_000,
    );
  }
  const haveEnded = (...tasks: string[]) =>
    until(() => tasks.every((task) => rig.record(task).state === "ended"), terminal.screen, 60_000);

  const [evening, morning, ...others] = blocksOf("overnight", "sh");
  expect(await type(evening)).toMatch(/Started fix-44.*exit-0/s);
  await haveEnded("fix-42", "fix-43", "fix-44");
  expect(await type(morning)).toMatch(/fix-43 +ended +passed.*It is done\..*check_passed.*fix-42 is kept/s);
  for (const commands of others) expect(await type(commands)).toContain("exit-0");
  await type(blocksOf("sessions", "sh").find((block) => block.includes("bwrap")));
  await haveEnded("fix-45");
  expect([others.length, await alerts.flush()]).toEqual([3, []]);
});
