// Changes to a host's own objects. These outlive a reload of the extensions, so every change can be undone.
import { attempt } from "../state/read.ts";

type Method = (...args: never[]) => unknown;

/** Puts `wrap(original)` in a method's place, and returns the function that undoes that. */
export function wrapMethod<Name extends string, Target extends Record<Name, Method>>(
  target: Target,
  name: Name,
  wrap: (original: Target[Name]) => Target[Name],
): () => void {
  const original = target[name];
  const bound = original.bind(target) as Target[Name];
  let current = wrap(bound);
  const wrapper = ((...args) => current(...args)) as Target[Name];
  target[name] = wrapper;
  return () => {
    // If another extension has wrapped ours since, ours has to stay, and passes every call through.
    current = bound;
    if (target[name] === wrapper) target[name] = original;
  };
}

/** Takes a function to run when the session's extensions are unloaded: at a reload, and at the session's end. */
export type OnUnload = (undo: () => void) => void;

/** The last change is undone first. */
export function undoOnShutdown(onShutdown: (handler: () => void) => unknown): OnUnload {
  const undos: (() => void)[] = [];
  onShutdown(() => {
    for (const undo of undos.splice(0).reverse()) attempt(undo);
  });
  return (undo) => void undos.push(undo);
}
