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
  const model = optionValues("--model", args).at(-1);
  const provider = optionValues("--provider", args).at(-1);
  return model && provider && !model.startsWith(`${provider}/`) ? `${provider}/${model}` : model;
}
