// evenkeel init
import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import starter from "../../examples/policy.yml";
import { policyPath } from "../../shared/state/paths.ts";
import { makeFolder } from "../../shared/state/write.ts";
import { parse, print, Refusal } from "../command.ts";
import { packagePath } from "../installed.ts";

export default function init(args: string[]): number {
  parse(args, {});
  const file = policyPath();
  const forEditors = `# yaml-language-server: $schema=${pathToFileURL(packagePath("dist/policy.schema.json"))}\n`;
  makeFolder(dirname(file));
  try {
    writeFileSync(file, forEditors + starter, { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    throw new Refusal(2, `${file} already exists, and is left as it is. Edit it, then run \`evenkeel check\`.`);
  }
  print(`Wrote ${file}\nPut your own models in it, then run \`evenkeel check\` and \`evenkeel drill\`.`);
  return 0;
}
