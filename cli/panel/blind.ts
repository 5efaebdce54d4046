// Making a report fit for the judge to read: nameless, and quoted so that it cannot pass for part of the brief.
import { baseId, splitName } from "../../shared/models.ts";

/** Removes each model's name where it stands whole, however its parts are joined: name-5-5, Name 5.5. */
export function withoutNames(text: string, models: string[]): string {
  const names = models
    .flatMap((model) => [model, splitName(model).id, baseId(model)])
    .sort((a, b) => b.length - a.length);
  const patterns = names.map((name) =>
    name.replace(/[^a-z\d]/gi, (mark) => ("-._".includes(mark) ? "[-._ ]" : `\\${mark}`)),
  );
  return text.replace(
    new RegExp(String.raw`(?<![a-z\d]|[a-z\d][-_.])(?:${patterns.join("|")})(?![a-z\d]|[-_./][a-z\d])`, "gi"),
    "[model]",
  );
}

/** A fence longer than any inside the text. */
export function quoted(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text.trim()}\n${fence}`;
}
