// Whoever works on a queue entry first claims it, by renaming its file. edits/claims.py is keine's side.

// Node cannot tell that a process id was reused, so a keine's claim also ends unless it is renewed.
const LEASE_MS = 15_000

export function processRuns(pid) {
  try {
    process.kill(pid, 0)
    return true
  } catch (error) {
    return error.code === 'EPERM'
  }
}

/** `dated` is when the claim was made or last renewed. */
export function keineStillHolds(pid, dated) {
  return Math.abs(Date.now() - dated) <= LEASE_MS && processRuns(pid)
}
