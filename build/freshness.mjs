// Whether dist/ was built from the sources that lie beside it. It runs at every launch, so it imports nothing.
const { readFileSync, statSync, utimesSync } = process.getBuiltinModule("node:fs");

/** Lists the sources of a build, with their hash. */
export const STAMP = "dist/sources.json";

/**
 * @param {string} root
 * @param {string[]} files
 */
export function hashOf(root, files) {
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
  for (const file of files) hash.update(readFileSync(`${root}${file}`));
  return hash.digest("hex");
}

/** @param {string} root With a slash at its end. */
export function isFresh(root) {
  let fresh = false;
  try {
    /** @type {{ files: string[], hash: string }} */
    const { files, hash } = JSON.parse(readFileSync(`${root}${STAMP}`, "utf8"));
    const built = statSync(`${root}${STAMP}`).mtimeMs;
    if (files.every((file) => statSync(`${root}${file}`).mtimeMs <= built)) return true;
    // Copying or unpacking changes the times alone.
    fresh = hashOf(root, files) === hash;
    if (fresh) utimesSync(`${root}${STAMP}`, new Date(), new Date());
  } catch {
    // A file has gone, or the folder is read-only.
  }
  return fresh;
}
