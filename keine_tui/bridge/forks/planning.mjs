// Plans the edit that leaves a fork's inherited messages as they stand in its parent. It compares the two, so it
// does not matter how many edits and undos took the parent there, or which plugin made them.
import { isEmptyExceptRetry, sameContent } from '../events.mjs'
import { SYSTEM } from '../lineage.mjs'
import { placeOf, surfaceSlots } from '../locating.mjs'
import { newestTitle } from '../session.mjs'
import { hideStep, markerText, noteStep, renameStep, replayStep, rewordStep, without } from './steps.mjs'

/** Both are paper sessions, and agree on the first `inherited` events. Returns the steps, and the turn they need. */
export function planInheritance(parent, child, { key, inherited, ownTurns }) {
  const plan = new Plan(parent, child, key, inherited, ownTurns)
  plan.replay()
  plan.hideAndReword()
  plan.rename()
  return plan
}

class Plan {
  steps = []
  turn = 'none'
  #parent
  #child
  #key
  #inherited
  #ownTurns
  #afterNewMarker = new Set() // The messages that will stand after a marker that this plan writes.

  constructor(parent, child, key, inherited, ownTurns) {
    this.#parent = parent
    this.#child = child
    this.#key = key
    this.#inherited = inherited
    this.#ownTurns = ownTurns
  }

  /** Brings back what was hidden before the fork's cut and restored after it, and revises what only a replay can. */
  replay() {
    const holders = this.#holdersToOpen()
    const surface = this.#child.lineage.surface()
    this.#afterNewMarker = this.#fromFirstToHide(openHolders(surface, holders).contents)
    const needsReplay = node => holders.has(node) || this.#otherForm(node)
    const firstStep = stepsOf(surface).find(step => step.some(needsReplay))
    if (!firstStep || !this.#ownTurns) {
      return
    }
    const start = surface.indexOf(firstStep[0])
    const { contents, opened } = openHolders(this.#inOrderSaid(surface.slice(start), holders), holders)
    const sameForm = node => ({ node, message: derived(this.#child, node) })
    const script = contents.filter(isReplayable).map(node => this.#otherForm(node) ?? sameForm(node))
    const place = { ...placeOf(surfaceSlots(this.#child), start, surface.length), to_end: true }
    const step = replayStep(this.#nextMark(), place, opened, script)
    this.steps.push(step)
    this.turn = 'own'
    this.#child.applyIfItFits([step])
  }

  hideAndReword() {
    const surface = this.#child.lineage.surface()
    const runs = this.#runsToHide(surface)
    const going = new Set([...runs.values()].flat())
    const slots = surfaceSlots(this.#child)
    const notesWritten = new Set()
    let at = 0 // In `slots`, where each step so far has left one message in the place of all that it covers.
    for (const [position, node] of surface.entries()) {
      const run = runs.get(node)
      const note = run && this.#parentsNote(node)
      if (note && !notesWritten.has(note)) {
        notesWritten.add(note)
        const { content } = derived(this.#parent, note.standing)
        this.#add(noteStep(this.#nextMark(), placeOf(slots, at, at + run.length), content), slots, at)
      } else if (run) {
        const text = markerText(surface, position, going)
        this.#add(hideStep(this.#nextMark(run), placeOf(slots, at, at + run.length), text), slots, at)
      } else if (going.has(node)) {
        continue
      } else {
        this.#rewordIfChanged(node, slots, at)
      }
      at++
    }
  }

  /** A title that the parent's edits have changed since the cut. */
  rename() {
    const own = newestTitle(this.#child)
    const parents = newestTitle(this.#parent)
    if (!this.#ownTurns || !own || !parents?.keine) {
      return
    }
    if (parents.title !== own.title && parents.source.kind === own.source.kind) {
      this.steps.push(renameStep(this.#nextMark(), parents.title, own.title))
    }
  }

  #add(step, slots, at) {
    this.steps.push(step)
    const [{ type, data }] = step.writes
    if (type === 'user/message') {
      slots.splice(at, step.place.expect.length, { id: data.id })
    }
  }

  /** Covering only an empty tombstone is a mend, which stays when the edit is undone. */
  #nextMark(run) {
    const key = `${this.#key}.${this.steps.length}`
    if (run?.every(node => node.isMarker)) {
      return { key, edit: key, op: 'mend' }
    }
    return { key, edit: this.#key, op: 'inherit' }
  }

  #isInherited(node) {
    return node.origin.event.seq < this.#inherited
  }

  /** The form in which an inherited message stands in the parent, or undefined if it is hidden there. */
  #parentsForm(node) {
    const { lineage } = this.#parent
    const form = lineage.nodes.get(node.origin.event.seq).standing
    return form?.coveredBy && lineage.isWithheld(form) ? undefined : form
  }

  /** The note that stands for an inherited message in the parent, if one does. */
  #parentsNote(node) {
    let holder = this.#parent.lineage.nodes.get(node.origin.event.seq)?.latest
    while (holder?.coveredBy) {
      holder = holder.coveredBy.origin.latest
      if (holder.isNote && holder.standing && !this.#parent.lineage.isWithheld(holder)) {
        return holder.origin
      }
    }
    return undefined
  }

  /** A swap of versions leaves the newer one hidden in front of the older. If both are to stand, it moves behind. */
  #inOrderSaid(nodes, holders) {
    const isSaid = node => isConversation(node) && node.origin.event.surfaceOp === 'append'
    const stays = node => isSaid(node) && this.#isInherited(node) && this.#parentsForm(node)
    const saidAt = new Map()
    let seq = -1
    for (const node of nodes) {
      const firstStaying = openHolders([node], holders).contents.find(stays)
      if (firstStaying) {
        seq = firstStaying.origin.event.seq
      }
      saidAt.set(node, seq) // Anything else keeps to what is before it.
    }
    return nodes.toSorted((one, other) => saidAt.get(one) - saidAt.get(other))
  }

  #fromFirstToHide(nodes) {
    const first = nodes.findIndex(node => isConversation(node) && this.#isInherited(node) && !this.#parentsForm(node))
    return new Set(first === -1 ? [] : nodes.slice(first))
  }

  /** The entry of a replay's script for a reply or a result that the parent has revised or unsigned. Else undefined. */
  #otherForm(node) {
    const isReply = node.event.type === 'assistant/message'
    const isResult = node.event.type === 'tool/result'
    const wording = (isReply || isResult) && this.#isInherited(node) && this.#parentsForm(node)?.wording
    if (!wording || wording.event.seq < this.#inherited || (isResult && !wording.isRevised && !node.isRevised)) {
      return undefined
    }
    const own = derived(this.#child, node)
    let message = derived(this.#parent, wording)
    if (this.#afterNewMarker.has(node) && !own.source.replayState) {
      message = unsigned(message) // The parent's signature may be over a silent marker there, or over none.
    }
    if (!sameContent(message, own) || wording.isRevised !== node.isRevised) {
      return { node, message, revision: wording.event }
    }
    return sameSignatures(message, own) ? undefined : { node, message }
  }

  #holdersToOpen() {
    const holders = new Set()
    for (const node of this.#child.lineage.nodes.values()) {
      const isMissing = node.origin === node && isConversation(node) && !node.standing && !node.opened
      if (isMissing && this.#isInherited(node) && (this.#parentsForm(node) || this.#lacksItsNote(node))) {
        holdersAround(node).forEach(holder => holders.add(holder))
      }
    }
    return holders
  }

  /** For a message that is hidden here: the parent has restored it since, and then summarized it. */
  #lacksItsNote(node) {
    const note = this.#parentsNote(node)
    const holder = holdersAround(node).at(-1)
    if (!note || !holder || !this.#isInherited(holder)) {
      return false
    }
    const { seq } = holder.origin.event
    if (seq === note.event.seq) {
      return false
    }
    // A message that was restored in its place lies over its old holder, so the note covers both.
    return this.#parent.lineage.nodes.get(seq).origin.opened || this.#parentsNote(holder) !== note
  }

  /** By its first node, each stretch to hide. What is no part of the conversation goes only from inside one. */
  #runsToHide(surface) {
    const runs = new Map()
    let run = null
    let between = []
    for (const step of stepsOf(surface)) {
      const isGone = step.some(node => this.#isInherited(node) && !this.#parentsForm(node))
      if (!isGone) {
        run = null
      } else if (!isConversation(step[0]) && !isEmptyTombstone(step[0])) {
        between.push(...step)
      } else if (run && this.#parentsNote(run[0]) === this.#parentsNote(step[0])) {
        run.push(...between, ...step)
        between = []
      } else {
        run = [...step]
        between = []
        runs.set(step[0], run)
      }
    }
    return runs
  }

  #rewordIfChanged(node, slots, at) {
    const isResult = node.event.type === 'tool/result'
    const canBeReworded = isResult ? this.#ownTurns : node.event.type === 'user/message' && !node.isMarker
    const wording = canBeReworded && this.#isInherited(node) && this.#parentsForm(node).wording
    if (!wording || wording.event.seq < this.#inherited) {
      return
    }
    const message = derived(this.#parent, wording)
    if (sameContent(message, derived(this.#child, node))) {
      return
    }
    this.#add(rewordStep(this.#nextMark(), placeOf(slots, at, at + 1), node, message), slots, at)
    if (isResult && this.turn === 'none') {
      this.turn = 'open'
    }
  }
}

function derived(session, node) {
  return session.deriveEventMessage(node.event) ?? node.message
}

function unsigned(message) {
  return { ...message, source: without(message.source, 'replayState') }
}

function sameSignatures(one, other) {
  return JSON.stringify(one.source.replayState) === JSON.stringify(other.source.replayState)
}

/** The host puts back system prompts and tool updates by itself. */
function isConversation(node) {
  return !node.isMarker && node.kind !== SYSTEM && node.event.type !== 'developer/message'
}

function isEmptyTombstone(node) {
  return node.event.type === 'user/message' && isEmptyExceptRetry(node.message)
}

/** A reply and its results stay or go together. Any other message is alone. */
function stepsOf(surface) {
  const steps = []
  for (const node of surface) {
    if (node.event.type === 'tool/result' && steps.at(-1)?.[0].event.type === 'assistant/message') {
      steps.at(-1).push(node)
    } else {
      steps.push([node])
    }
  }
  return steps
}

/** The markers and notes that keep a message off the surface, innermost first. None if anything else does too. */
function holdersAround(message) {
  const holders = []
  let node = message.latest
  while (node.coveredBy) {
    const isDiscarded = node.coveredBy.discarded.includes(node)
    node = node.coveredBy.origin.latest
    if (!node.isMarker && !node.isNote && !isDiscarded) {
      return []
    }
    holders.push(node)
  }
  return holders
}

/** What a marker hides now. That of a replay also covers the messages that were written again, and opened markers. */
function hiddenBy(marker) {
  if (!marker.isMarker && !marker.isNote) {
    return listFirstWordingAndDiscarded(marker)
  }
  return marker.origin.covers.filter(node => node === node.origin.latest && !node.origin.opened)
}

/** For a rerolled prompt: its first wording, then the answers that each later wording has discarded, oldest first. */
function listFirstWordingAndDiscarded(prompt) {
  return prompt.rewords ? [...listFirstWordingAndDiscarded(prompt.rewords), ...prompt.discarded] : [prompt]
}

function isReplayable(node) {
  if (node.isMarker && node.event.type === 'developer/message') {
    return hiddenBy(node).some(hidden => isConversation(hidden) || hidden.event.type === 'user/message')
  }
  return node.isMarker || isConversation(node)
}

/** The nodes, with what each of the holders hides in its place. */
function openHolders(nodes, holders) {
  const contents = []
  const opened = []
  const stack = nodes.toReversed()
  while (stack.length > 0) {
    const node = stack.pop()
    if (holders.has(node)) {
      for (let wording = node; wording; wording = wording.rewords) {
        opened.push(wording)
      }
      hiddenBy(node).toReversed().forEach(hidden => stack.push(hidden))
    } else {
      contents.push(node)
    }
  }
  return { contents, opened }
}
