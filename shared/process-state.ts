// Module state is lost when a host reloads an extension, and is not shared between bundles. This is neither.

export function processState<T>(name: string, create: () => T): T {
  const scope = globalThis as Record<symbol, T | undefined>;
  const key = Symbol.for(`evenkeel.${name}`);
  scope[key] ??= create();
  return scope[key];
}
