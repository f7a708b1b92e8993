// A fork copies its parent's log up to some turn, and so lacks every edit made after that turn.
// This queues one edit in the fork that makes up the difference.
import { createHash } from 'node:crypto'
import { Conflict } from '../conflict.mjs'
import { importSessionModules } from '../detached.mjs'
import { isReplacement } from '../events.mjs'
import { isEdit } from '../lineage.mjs'
import { deriverFor, useProjections } from '../projections.mjs'
import { hasEntry, hasExpired, putFirst, waitingEntries } from '../queue.mjs'
import { canOpenTurn, progressOf, readEvents } from '../session.mjs'
import { PaperSession } from './paper.mjs'
import { planInheritance } from './planning.mjs'
import { findForkSources } from './sources.mjs'

const OLDEST_EDITABLE_FORMAT = 3
const OLDEST_FORMAT_FOR_TURNS = 4

/**
 * A crash can come between a fork's creation and this. So a fork that was never used gets it as it reopens too,
 * with only the edits that its parent had by then: it may have been made to keep a copy before an edit.
 */
export async function inheritEdits(ctx, agent, { reopened }) {
  const { session } = agent
  const { header } = session
  if (!header.isSeeded || header.version < OLDEST_EDITABLE_FORMAT || wasUsed(session)) {
    return
  }
  const [parentId] = await findForkSources(ctx, header)
  if (parentId === undefined) {
    return
  }
  await importSessionModules(ctx)
  const parent = await editedParent(ctx, parentId, session, reopened ? header.createdAt : Infinity)
  if (parent) {
    queueDifference(ctx, agent, parent)
    editWaitingPrompts(agent.inbox, parent)
  }
}

function queueDifference(ctx, agent, parent) {
  const { session } = agent
  const key = createHash('sha256').update(session.id).digest('hex').slice(0, 12)
  if (hasEntry(session.id, key)) {
    return
  }
  const child = new PaperSession(ctx, session.snapshotEvents(), event => session.deriveEventMessage(event))
  const ownTurns = session.header.version >= OLDEST_FORMAT_FOR_TURNS && canOpenTurn(agent)
  const { steps, turn } = planInheritance(parent, child, { key, inherited: session.inheritedEventCount, ownTurns })
  if (steps.length > 0) {
    const about = { key, session: session.id, op: 'inherit', created: Date.now(), seen: session.seq }
    putFirst({ ...about, steps, policy: policyFor(turn), arguments: { targets: [] }, prompt: null })
  }
}

/** A prompt that waited behind the turn at the cut is inherited too, and the parent has taken it up since. */
function editWaitingPrompts(inbox, parent) {
  const waiting = [...inbox.nextStep, ...inbox.nextTurn]
  if (waiting.length === 0) {
    return
  }
  const nodes = [...parent.lineage.nodes.values()]
  for (const message of waiting) {
    const taken = nodes.findLast(node => node.message.id === message.id)
    const now = taken?.standing
    if (taken && !now) {
      inbox.remove(message.id)
    } else if (now && now !== taken) {
      inbox.replace(message.id, { ...message, content: parent.deriveEventMessage(now.event).content })
    }
  }
}

function wasUsed(session) {
  for (let seq = session.inheritedEventCount; seq < session.seq; seq++) {
    const event = session.eventAt(seq)
    if (event.type === 'turn/start' || isReplacement(event)) {
      return true
    }
  }
  return false
}

/** The parent as its queued edits will leave it. Null if it has no edit that the fork lacks. */
async function editedParent(ctx, parentId, fork, until) {
  // The queue is read before the log, so that an edit which is being applied is in at least one of them.
  const edits = waitingEntries(parentId).map(entry => entry.read())
  const queued = edits.filter(edit => edit && edit.created <= until)
  const events = upTo(await readEvents(ctx, parentId), until)

  const inherited = fork.inheritedEventCount
  const editedSince = events.some((event, seq) => seq >= inherited && isEdit(event, events[seq - 1]))
  // Migration may have numbered the two logs differently.
  const seqsAgree = events[inherited - 1]?.time === fork.eventAt(inherited - 1)?.time
  if (!seqsAgree || (!editedSince && queued.length === 0)) {
    return null
  }

  const parent = new PaperSession(ctx, events, deriverFor(ctx, parentId, events))
  for (const edit of queued) {
    applyUnlessHeld(parent, edit)
  }
  return parent
}

function upTo(events, time) {
  const last = events.findLastIndex(event => event.time <= time)
  return events.slice(0, last + 1)
}

/** An edit that the parent will hold as a conflict changes nothing there, so the fork does not get it either. */
function applyUnlessHeld(parent, edit) {
  const progress = progressOf(edit, parent)
  if (!progress.begun && hasExpired(edit)) {
    return
  }
  try {
    useProjections(parent, progress)
  } catch (error) {
    if (error instanceof Conflict) {
      return
    }
    throw error
  }
  parent.applyIfItFits(progress.steps)
}

/** As edits/policy.py decides it for an edit that sends nothing. Only a replay has its own turn and reaches the end. */
export function policyFor(turn) {
  const whenBusy = turn === 'own' ? 'hold' : 'apply'
  return {
    turn,
    oldest_log_format: turn === 'none' ? OLDEST_EDITABLE_FORMAT : OLDEST_FORMAT_FOR_TURNS,
    expires: null,
    at_turn_start: whenBusy,
    in_mid_turn: whenBusy,
  }
}
