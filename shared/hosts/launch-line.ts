// Reading a host's launch line.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseSelector } from "../../shared/models.ts";

const WITH_PATH = ["--config", "-e", "--extension"];
const WITH_VALUE = ["--thinking", "--tools", "-t", "--exclude-tools", "-xt", "--approval-mode"];
const SWITCH = /^(--no-(?!session$)[a-z-]+|-n(t|bt|e|s|p|c|a))$/;
/** Their values are free text, which could look like any of the above. */
const SKIP_VALUE = ["--api-key", "--system-prompt", "--append-system-prompt", "--name", "-n", "--model"];

/** The words before `--`, with each `--flag=value` as two. */
export function optionWords(args: string[]): string[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  return args.slice(0, end).flatMap((arg) => /^(--[\w-]+)=(.*)$/s.exec(arg)?.slice(1) ?? arg);
}

/** Each value that an option is given, by default in this process. */
export function optionValues(flag: string, args: string[] = process.argv): string[] {
  return optionWords(args).filter((_, index, words) => words[index - 1] === flag);
}

/** The model that a launch line names, as it was typed. */
export function namedModel(args: string[] = process.argv): string | undefined {
  const [model, provider] = [optionValues("--model", args).at(-1), optionValues("--provider", args).at(-1)];
  return model && provider && !model.startsWith(`${provider}/`) ? `${provider}/${model}` : model;
}

/** What a resume repeats. It is an allow-list, so never a prompt, a mode or a key. */
export function keptArgs(args: string[], cwd: string): string[] {
  const words = optionWords(args);
  const kept = new Map<string, string[]>();
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (SWITCH.test(word)) kept.set(word, [word]);
    const value = [...WITH_PATH, ...WITH_VALUE, ...SKIP_VALUE].includes(word) ? words.shift() : undefined;
    if (value === undefined) continue;
    if (WITH_VALUE.includes(word)) kept.set(word, [word, value]);
    if (WITH_PATH.includes(word)) {
      // Pi also takes names, such as npm:package.
      const path = existsSync(resolve(cwd, value)) ? resolve(cwd, value) : value;
      kept.delete(path);
      kept.set(path, [word, path]);
    }
    const thinking = word === "--model" && parseSelector(value).thinking;
    if (thinking && !kept.has("--thinking")) kept.set("--thinking", ["--thinking", thinking]);
  }
  return [...kept.values()].flat();
}
