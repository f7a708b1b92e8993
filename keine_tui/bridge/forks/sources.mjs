// @ts-check
// From DSH 0.2.2 on, the header of an ordinary fork has no `parentSession`. This module records the source of each
// new fork, and infers it for a fork that was created without the bridge. docs/formats.md describes the records.
/** @import { Context, SessionEvent, SessionHeader } from '../host.js' */
import { AsyncLocalStorage } from 'node:async_hooks'
import fs from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { writeAtomically } from '../files.mjs'
import { KEINE_FOLDER } from '../folders.mjs'
import { isEdit } from '../lineage.mjs'
import { override } from '../override.mjs'
import { folderName, waitingEntries } from '../queue.mjs'
import { readEvents } from '../session.mjs'

const FORMAT = 1
const RECORD_DIRECTORY = join(KEINE_FOLDER, 'forks')

// The root of a family is created just before its first event. The limit bounds the search if the root was deleted.
const MAX_ROOT_CANDIDATES = 20

/** @type {AsyncLocalStorage<string>} */
const requestedSourceId = new AsyncLocalStorage()

/**
 * Record the source of each fork before the host stores it.
 * @param {Context} ctx
 */
export function recordForkSources(ctx) {
  /**
   * @param {Function} create
   * @param {SessionHeader} header
   * @param {{ parentSource?: { sessionId: string } }} [options]
   */
  function recordAndCreate(create, header, options) {
    const sourceId = options?.parentSource?.sessionId ?? requestedSourceId.getStore()
    if (sourceId !== undefined && header.isSeeded && header.parentSession === undefined) {
      writeRecord(ctx, header.id, [sourceId])
    }
    return create(header, options)
  }
  ctx.effect(() => override(ctx.get('sessionPersistence'), 'create', recordAndCreate))
}

/**
 * Pass the source id of each fork request on to `recordForkSources`. DSH 0.2.2 has no `parentSource` option.
 * @param {Context} ctx
 */
export function trackForkRequests(ctx) {
  // The host's RPC layer reads the parameter names of the controller's own method, so its delegate is overridden.
  ctx.effect(() => override(ctx.get('sessionController').commands, 'fork', forkWithSourceId))
}

/**
 * @param {Function} fork
 * @param {{ sessionId: string }} request
 * @param {unknown[]} otherArguments
 */
function forkWithSourceId(fork, request, ...otherArguments) {
  return requestedSourceId.run(request?.sessionId, () => fork(request, ...otherArguments))
}

/**
 * Return the ids of the sessions that `header` may have been forked from, the most likely first.
 * The list has more than one id only if the source had to be inferred. It is empty for a session that is no fork.
 * @param {Context} ctx
 * @param {SessionHeader} header
 * @returns {Promise<string[]>}
 */
export async function findForkSources(ctx, header) {
  if (!header.isSeeded) {
    return [] // A fresh subagent has a parent, but inherits no events.
  }
  if (header.parentSession !== undefined) {
    return [header.parentSession]
  }
  let sourceIds = readRecord(header.id)
  if (!sourceIds) {
    sourceIds = await inferSources(ctx, header)
    writeRecord(ctx, header.id, sourceIds)
  }
  return sourceIds
}

/**
 * Find the older sessions whose logs contain the last event that the fork inherited.
 * Siblings can share that event, and no log tells which of them was forked. The one that was edited last before the
 * fork comes first, because a hidden message can be restored but a sent one cannot be recalled.
 * @param {Context} ctx
 * @param {SessionHeader} header
 */
async function inferSources(ctx, header) {
  const forkEvents = await readEvents(ctx, header.id)
  const inheritedEvents = forkEvents.slice(0, Math.max(0, forkEvents.findLastIndex(endsInheritedPrefix)))
  if (inheritedEvents.length === 0) {
    return []
  }
  const firstEventTime = inheritedEvents[0].time

  /** @type {{ header: SessionHeader }[]} */
  const storedSessions = await ctx.get('sessionPersistence').list()
  const olderHeaders = storedSessions
    .map(stored => stored.header)
    .filter(other => other.id !== header.id && other.cwd === header.cwd && other.createdAt <= header.createdAt)
    .toSorted((left, right) => right.createdAt - left.createdAt)
  const forks = olderHeaders.filter(other => other.isSeeded && other.createdAt >= firstEventTime)
  const roots = olderHeaders.filter(other => !other.isSeeded && other.createdAt <= firstEventTime)

  const sources = []
  for (const candidate of [...forks, ...roots.slice(0, MAX_ROOT_CANDIDATES)]) {
    const events = await readEvents(ctx, candidate.id).catch(() => []) // A log that does not load cannot be forked.
    if (startsWith(events, inheritedEvents)) {
      sources.unshift({ id: candidate.id, editTime: getLastEditTime(candidate.id, events, header.createdAt) })
      if (!candidate.isSeeded) {
        break
      }
    }
  }
  return sources.toSorted((left, right) => right.editTime - left.editTime).map(source => source.id)
}

/** @param {SessionEvent} event */
function endsInheritedPrefix({ type, data }) {
  return type === 'session/end-seed' && data.inherited === true
}

/**
 * Compare the last event of `prefix`, and its last message, whose id is unique.
 * @param {readonly SessionEvent[]} events
 * @param {readonly SessionEvent[]} prefix
 */
function startsWith(events, prefix) {
  const samples = [prefix.at(-1), prefix.findLast(event => event.surfaceOp !== undefined)]
  return samples.every(sample => !sample || isDeepStrictEqual(events[sample.seq], sample))
}

/**
 * Return the time of the last logged or queued edit up to `maxTime`, or 0.
 * @param {string} sessionId
 * @param {readonly SessionEvent[]} events
 * @param {number} maxTime
 */
function getLastEditTime(sessionId, events, maxTime) {
  const loggedTimes = events.filter((event, seq) => isEdit(event, events[seq - 1])).map(event => event.time)
  const queuedTimes = waitingEntries(sessionId).map(entry => entry.read()?.created ?? 0)
  return [...loggedTimes, ...queuedTimes].reduce((last, time) => (time <= maxTime ? Math.max(last, time) : last), 0)
}

/** @param {string} forkId */
function getRecordPath(forkId) {
  return join(RECORD_DIRECTORY, `${folderName(forkId)}.json`)
}

/**
 * A failure is only logged: it must not fail the fork, and the source can be inferred later.
 * @param {Context} ctx
 * @param {string} forkId
 * @param {string[]} sourceIds
 */
function writeRecord(ctx, forkId, sourceIds) {
  try {
    fs.mkdirSync(RECORD_DIRECTORY, { recursive: true, mode: 0o700 })
    writeAtomically(getRecordPath(forkId), JSON.stringify({ format: FORMAT, sources: sourceIds }))
  } catch (error) {
    ctx.logger?.warn?.(`keine: cannot record the source of fork ${forkId}: ${error}`)
  }
}

/**
 * Return undefined if the record is missing or damaged.
 * @param {string} forkId
 * @returns {string[] | undefined}
 */
function readRecord(forkId) {
  try {
    const { sources } = JSON.parse(fs.readFileSync(getRecordPath(forkId), 'utf8'))
    return sources.every((/** @type {unknown} */ id) => typeof id === 'string') ? sources : undefined
  } catch {
    return undefined
  }
}
