// evenkeel init
import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isatty } from "node:tty";
import { quote } from "shlex";
import type { HostName } from "../../shared/hosts/types.ts";
import { isPresent } from "../../shared/policy/load.ts";
import { policyPath } from "../../shared/state/paths.ts";
import { makeFolder } from "../../shared/state/write.ts";
import { FLAG, parse, print, Refusal, say, TEXTS, UsageError } from "../command.ts";
import { chooseHosts } from "../installed.ts";
import check from "./check.ts";
import { installationIn, installIn } from "./installation.ts";
import { askChoices, askToInstall } from "./questions.ts";
import { type Choices, starterWith } from "./starter.ts";

function classesIn(written: string[]): Record<string, string[]> {
  const entries = written.map((text): [string, string[]] => {
    const [, name, models] = /^\s*([^=\s][^=]*?)\s*=(.*)$/.exec(text) ?? [];
    if (!name || !models) throw new UsageError(`write --class ${text} as NAME=PROVIDER/ID,PROVIDER/ID`);
    return [name, models.split(",").flatMap((model) => model.trim() || [])];
  });
  const classes = Object.fromEntries(entries);
  if (Object.keys(classes).length < entries.length) throw new UsageError("two classes have the same name");
  return classes;
}

async function writePolicy(choices: Choices): Promise<void> {
  const file = policyPath();
  const text = await starterWith(choices);
  makeFolder(dirname(file));
  try {
    writeFileSync(file, text, { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    throw new Refusal(2, `${file} already exists, and is left as it is. Edit it, then run \`evenkeel check\`.`);
  }
  print(`Wrote ${file}`);
  const [className] = Object.keys(choices.classes ?? {});
  if (className) print(`To start a task on those models, use \`evenkeel run TASK --class ${quote(className)}\`.`);
}

async function lacking(hosts: HostName[]): Promise<HostName[]> {
  const installations = await Promise.all(hosts.map(installationIn));
  return hosts.filter((_, index) => installations[index]?.is === "missing");
}

export default async function init(args: string[]): Promise<number> {
  const { values } = parse(args, { class: TEXTS, install: FLAG });
  const asks = args.length === 0 && isatty(0) && isatty(1);
  const given: Choices = { classes: values.class && classesIn(values.class) };
  if (!asks && args.length === 0) {
    await writePolicy(given);
    print("Put your own models in it, then run `evenkeel init --install` and `evenkeel drill`.");
    return 0;
  }

  const hosts = chooseHosts(undefined);
  const keeps = !given.classes && isPresent(policyPath());
  if (keeps) print(`Keeping ${policyPath()}`);
  const choices = asks && !keeps ? await askChoices(hosts) : given;
  const wanted: HostName[] = [];
  for (const host of asks || values.install ? await lacking(hosts) : [])
    if (values.install || (await askToInstall(host))) wanted.push(host);

  if (!keeps) await writePolicy(choices);
  for (const host of wanted) {
    await installIn(host);
    print(`Installed evenkeel into ${host}`);
  }
  say(`checking the policy on ${hosts.join(" and ")}, which may take half a minute`);
  return check(choices.alert ? ["--alert"] : []);
}
