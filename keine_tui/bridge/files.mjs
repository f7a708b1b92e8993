// Windows refuses to rename or delete a file that another program has open, if only for a moment.
import fs from 'node:fs'

const IN_USE = ['EACCES', 'EBUSY', 'EPERM']
const PAUSES_MS = [5, 20, 40, 80, 160, 200, 200, 200, 200] // As long as DSH waits. keine's files.py has the same.

/** The host stands still meanwhile, so that no session moves between a check and the claim that follows it. */
export function patiently(job) {
  for (const pause of PAUSES_MS) {
    try {
      return job()
    } catch (error) {
      if (process.platform !== 'win32' || !IN_USE.includes(error.code)) {
        throw error
      }
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause)
    }
  }
  return job()
}

export function rename(path, target) {
  patiently(() => fs.renameSync(path, target))
}

export function deleteIfThere(path) {
  patiently(() => fs.rmSync(path, { force: true }))
}

/** Afterwards `path` holds all of `data`, or what it held before. Only the user can read it. */
export function writeAtomically(path, data, scratch = `${path}.${process.pid}.tmp`) {
  fs.writeFileSync(scratch, data, { mode: 0o600, flush: true })
  rename(scratch, path)
}
