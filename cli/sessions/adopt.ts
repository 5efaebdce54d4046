// evenkeel adopt
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { nameOf } from "../../shared/models.ts";
import { findPolicy } from "../../shared/policy/load.ts";
import { recordPath, taskPath } from "../../shared/state/paths.ts";
import { type Pointer, supersededPointers, validPointer, writePointer } from "../../shared/state/pointer.ts";
import { readRecord } from "../../shared/state/record.ts";
import { entriesOf } from "../../shared/state/transcript.ts";
import { printable } from "../../shared/text/text.ts";
import { FLAG, parse, report, required, TEXT } from "../command.ts";
import { safeName } from "../names.ts";
import { refusal } from "./candidates.ts";
import { warnIfTemporary } from "./foreground.ts";
import { readHeader } from "./inspect.ts";
import { claim, requireVacant } from "./ownership.ts";
import { requireWhole } from "./resume.ts";

/** The model that a session began on. Its last may be a stand-in. */
function firstModel(file: string): string | undefined {
  for (const { type, model, provider, modelId } of entriesOf(file)) {
    if (type === "model_change") return provider && modelId ? nameOf({ provider, id: modelId }) : model;
  }
  return undefined;
}

export default function adopt(args: string[]): number {
  const { values, positionals } = parse(args, { model: TEXT, json: FLAG, "assume-dead": FLAG }, 2);
  const task = safeName(positionals[0]);
  const named = required(positionals[1], "the session file");
  const file = existsSync(named) || named.includes("/") ? resolve(named) : taskPath(task, "sessions", named);
  const vacant = requireVacant(task, values["assume-dead"]);
  const header = readHeader(file);
  if (typeof header === "string") throw refusal(task, `cannot adopt ${file}: it ${header}`);

  const known = [validPointer(task) ?? [], supersededPointers(task).reverse()]
    .flat()
    .filter((old) => old.task === task);
  const same = known.find(({ id }) => id === header.id);
  // Another session's launch line serves too, if it was for the same host.
  const earlier = same ?? known.find(({ host }) => host === header.host);
  const pointer: Pointer = {
    ...earlier,
    version: 1,
    task,
    ...header,
    dir: dirname(file),
    file,
    model: values.model ?? same?.model ?? firstModel(file) ?? readRecord(recordPath(task))?.recorded,
    written: true,
    owner: undefined,
    args: earlier?.args ?? [],
    policy: earlier?.policy ?? findPolicy(),
  };
  requireWhole(task, pointer);
  claim(task, vacant);
  writePointer(pointer);
  warnIfTemporary(file, "Move it, and adopt it again.");
  report(values.json, pointer, () =>
    printable(
      `Task ${task} now points at ${file} (${pointer.host}, ${pointer.model}).\nContinue it with \`evenkeel resume ${task}\`.`,
    ),
  );
  return 0;
}
