// Finds the places of an edit's steps. edits/locating.py has the same rules, and one table of cases tests both.
import { messageOf } from './events.mjs'

// How the id starts of the error result that DSH gives an unanswered call after a crash.
export const CRASH_RESULT = 'interrupted-tool-result-'

/** A message's place on the surface. One that is only planned has no seq yet. */
function slotFor(message, seq) {
  return { id: message.id, answers: message.toolCallId, seq }
}

export function surfaceSlots(session) {
  return [...session.surface.nodes].map(seq => slotFor(messageOf(session.eventAt(seq)), seq))
}

function matches(slots, ids) {
  const starts = []
  for (let start = 0; start < slots.length; start++) {
    if (slots[start].id === ids[0] && ids.every((id, offset) => slots[start + offset]?.id === id)) {
      starts.push(start)
    }
  }
  return starts
}

/** The place that `locate` turns back into these positions. */
export function placeOf(slots, start, stop) {
  const expect = slots.slice(start, stop).map(slot => slot.id)
  const starts = matches(slots, expect)
  return { expect, occurrence: [starts.indexOf(start), starts.length], to_end: false, calls: [], markers: [] }
}

/** The positions { start, stop } of a place, or null if the conversation has moved. */
export function locate(slots, { expect, occurrence: [wanted, occurrences], calls, to_end, grows }) {
  const starts = matches(slots, expect)
  if (starts.length !== occurrences) {
    return null
  }
  const start = starts[wanted]
  if (grows) {
    return { start, stop: slots.length }
  }
  let stop = start + expect.length
  while (stop < slots.length && calls.includes(slots[stop].answers)) {
    if (!slots[stop].id.startsWith(CRASH_RESULT)) {
      return null // The tool has run, and nobody previewed its result.
    }
    stop++
  }
  if (to_end && stop < slots.length) {
    return null
  }
  return { start, stop }
}

/** What a step will replace. A replay that was cut off starts again, over what it left. */
export function coveredBy(slots, step) {
  if (step.kind === 'replay') {
    const ownIds = messagesOf(step).map(message => message.id)
    const [start] = matches(slots, [ownIds[0]])
    if (start !== undefined) {
      const own = new Set(ownIds)
      const onlyItsOwn = slots.slice(start).every(({ id }) => own.has(id) || id.startsWith(CRASH_RESULT))
      return onlyItsOwn ? { start, stop: slots.length } : null
    }
  }
  return locate(slots, step.place)
}

export function messagesOf(step) {
  if (step.kind === 'send') {
    return [step.prompt]
  }
  return step.kind === 'rename' ? [] : step.writes.map(messageOf).filter(Boolean)
}

/**
 * Goes through the steps on a copy of the surface, each on what the ones before it leave.
 * Returns { step, covered, written } for each step that writes, or null if one no longer fits.
 */
export function placeSteps(surface, steps) {
  const slots = [...surface]
  const placed = []
  for (const step of steps) {
    if (step.kind === 'send') {
      if (step.place && !locate(slots, step.place)) {
        return null
      }
      continue
    }
    if (step.kind === 'rename') {
      placed.push({ step, covered: [], written: [] })
      continue
    }
    const found = coveredBy(slots, step)
    if (!found) {
      if (step.optional) {
        continue
      }
      return null
    }
    const [first, ...appended] = messagesOf(step).map(message => slotFor(message))
    // A rewritten result brings only its content, and keeps the id of the old one.
    const holder = first.id ? first : { ...slots[found.start], seq: undefined }
    const covered = slots.splice(found.start, found.stop - found.start, holder)
    for (const slot of appended) {
      slots.push(slot)
    }
    placed.push({ step, covered, written: [holder, ...appended] })
  }
  return placed
}
