// What the bridge reads from the host's sessions.
import { createHash } from 'node:crypto'
import { createDetachedSession } from './detached.mjs'
import { markOf } from './events.mjs'
import { Lineage } from './lineage.mjs'

const marksBySession = new WeakMap()
const titlesBySession = new WeakMap()
const lineageBySession = new WeakMap()

/** A session's log, without opening the session if it is cold. */
export async function readEvents(ctx, id) {
  const live = ctx.get('sessions').get(id)
  if (live) {
    return live.snapshotEvents()
  }
  const observed = await ctx.get('sessionQuery').observeSession(id)
  try {
    return observed.events
  } finally {
    observed[Symbol.dispose]()
  }
}

/** A session that the host neither stores nor tells anyone of. */
export function scratchSession(ctx, events) {
  return createDetachedSession(ctx, 'keine-tui-scratch', { seed: events })
}

/** The format in which this host writes its logs. */
export function logFormatOf(ctx) {
  return scratchSession(ctx).header.version
}

/** The keys of keine's steps that the session holds, on disk or not. Each event is read once. */
function writtenKeys(session) {
  if (!marksBySession.has(session)) {
    marksBySession.set(session, { keys: new Set(), read: 0 })
  }
  const marks = marksBySession.get(session)
  for (; marks.read < session.seq; marks.read++) {
    const mark = markOf(session.eventAt(marks.read), session.eventAt(marks.read - 1))
    if (mark) {
      marks.keys.add(mark.key)
    }
  }
  return marks.keys
}

/** Each event is read once. */
export function lineageOf(session) {
  if (!lineageBySession.has(session)) {
    lineageBySession.set(session, new Lineage([]))
  }
  const lineage = lineageBySession.get(session)
  for (let seq = lineage.nextSeq; seq < session.seq; seq++) {
    lineage.add(session.eventAt(seq))
  }
  return lineage
}

/** The steps of an edit that the session does not hold yet, and whether it holds any part of the edit. */
export function progressOf(edit, session) {
  const keys = writtenKeys(session)
  return {
    steps: edit.steps.filter(step => !keys.has(step.key)),
    begun: edit.steps.some(step => keys.has(step.key) || keys.has(`${step.key}.start`)),
  }
}

/** Whether a user message with this id has been logged, at or after a seq. */
export function hasLogged(session, id, since) {
  for (let seq = since; seq < session.seq; seq++) {
    const { type, data } = session.eventAt(seq)
    if (type === 'user/message' && data.id === id) {
      return true
    }
  }
  return false
}

export function hasKeineMarks(session) {
  return writtenKeys(session).size > 0
}

/** The loop caches its turn counter in a private field. A turn that it does not know of would ruin the log. */
export function canOpenTurn(agent) {
  const events = agent.session.snapshotEvents?.() ?? []
  const edge = events.findLast(({ type }) => type === 'turn/start' || type === 'turn/end')
  return edge?.type !== 'turn/start' && agent.phase?.lastTurn === (edge?.data.turn ?? 0)
}

export function digestOf(text) {
  return createHash('sha256').update(text, 'utf16le').digest('hex')
}

/** The data of each of the session's titles, oldest first. Each event is read once. */
export function titlesOf(session) {
  if (!titlesBySession.has(session)) {
    titlesBySession.set(session, { titles: [], read: 0 })
  }
  const known = titlesBySession.get(session)
  for (; known.read < session.seq; known.read++) {
    const { type, data } = session.eventAt(known.read)
    if (type === 'session/title') {
      known.titles.push(data)
    }
  }
  return known.titles
}

/** Undefined if it has none. */
export function newestTitle(session) {
  return titlesOf(session).at(-1)
}

/** The todo list that DSH shows now, or null. The start of any turn empties it. */
export function currentTodos(session) {
  const events = session.snapshotEvents()
  for (let at = events.length - 1; at >= 0; at--) {
    const { type, data } = events[at]
    if (type === 'todo/write') {
      return data.todos
    }
    // A crash may have cut a turn of ours off before it could write the list again.
    const cutOffAtOnce = events[at + 1]?.data.reason?.kind === 'interrupted'
    if (type === 'turn/start' && !cutOffAtOnce) {
      return null
    }
  }
  return null
}
