// evenkeel retire
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { taskPath } from "../../shared/state/paths.ts";
import { validPointer } from "../../shared/state/pointer.ts";
import { attempt } from "../../shared/state/read.ts";
import { FLAG, parse, Refusal, report } from "../command.ts";
import { safeName } from "../names.ts";
import { claim, requireVacant } from "./ownership.ts";

/** Why the work cannot be shown to have landed, if it cannot. */
function doubtAbout(cwd: string | undefined): string | undefined {
  if (!cwd) return "it has no pointer, so its working directory is unknown";
  const git = (...args: string[]): string | undefined =>
    attempt(() =>
      execFileSync("git", ["--no-optional-locks", "-C", cwd, ...args], { encoding: "utf8", stdio: "pipe" }),
    );
  const changes = git("status", "--porcelain", "--untracked-files=normal");
  if (changes === undefined) return `${cwd} is not a git tree that can be read`;
  if (changes) return `${cwd} has changes that are not committed`;
  return git("rev-list", "-1", "HEAD", "--not", "--remotes") === ""
    ? undefined
    : `${cwd} has commits that are not pushed`;
}

export default function retire(args: string[]): number {
  const { values, positionals } = parse(args, { force: FLAG, json: FLAG }, 1);
  const task = safeName(positionals[0]);
  const folder = taskPath(task);
  if (!existsSync(folder)) throw new Refusal(2, `there is no task ${task}; \`evenkeel status\` lists them`);
  const vacant = requireVacant(task);
  const doubt = !values.force && doubtAbout(validPointer(task)?.cwd);
  if (doubt) {
    throw new Refusal(
      3,
      `task ${task} is kept: ${doubt}. Land the work, or give it up with \`evenkeel retire ${task} --force\`.`,
    );
  }
  claim(task, vacant);
  rmSync(folder, { recursive: true });
  report(values.json, { task, removed: folder }, () => `Removed ${folder}`);
  return 0;
}
