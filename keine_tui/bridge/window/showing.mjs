// Works out which events DSH's window should draw, and in which form, for it to show what keine shows.
// Each message is drawn where it first appeared, with the content of the copy or rewording that stands.
import { sameContent } from '../events.mjs'
import { Lineage, PRUNING, SAID, SUMMARY, SYSTEM } from '../lineage.mjs'
import { withArgumentsFrom, withContent, withDisplayOf, withOneText, withSummaryFrom } from './rewording.mjs'

// These belong to the session, and not to the turn or step in which they happen to be logged.
const OUTLASTS_ITS_TURN = /^(system|session|agent|command|compaction)\//

// A turn that an edit opened for itself ends in one of these ways.
const QUIET_ENDS = ['completed', 'interrupted']

export class Showing {
  hidden = new Set()
  reworded = new Map() // By event: the event to draw in its place.
  /** The turns that are on show, each as { start, prompt, reply }: its first event, first prompt and last reply. */
  turns = []
  /** The last turn is open, and may yet turn out to be empty. */
  unsettled = false

  #lineage
  #revisedResults = new Set()

  constructor(events) {
    this.#lineage = new Lineage(events)
    for (const node of this.#lineage.nodes.values()) {
      this.#judgeMessage(node)
    }
    if (this.isPlain) {
      return
    }
    this.#drawNotes()
    this.#hideRemovedSummaries(events)
    this.#rewordSummaries(events)
    for (const step of stretchesOf(events, 'step')) {
      this.#judgeStep(step)
    }
    for (const turn of stretchesOf(events, 'turn')) {
      this.#judgeTurn(turn)
    }
  }

  /** There is nothing to change. */
  get isPlain() {
    return this.hidden.size === 0 && this.reworded.size === 0
  }

  #judgeMessage(node) {
    if (node.kind === SYSTEM) {
      return
    }
    if (node.kind === PRUNING) {
      if (!this.#isPruningOnShow(node)) {
        this.hidden.add(node.event)
      }
      return
    }
    const { standing } = node
    const isCopiedMarker = node.message.source?.copied === 'marker' // In a copy of a session it replaces nothing.
    if (node.origin !== node || node.isMarker || node.isNote || isCopiedMarker || !standing) {
      this.hidden.add(node.event)
      return
    }
    const { wording } = standing
    if (wording.isRevised && node.event.type === 'tool/result') {
      this.#revisedResults.add(node.event)
      this.reworded.set(node.event, withDisplayOf(withContent(node.event, wording.message.content), wording.event))
    } else if (wording !== node && !sameContent(wording.message, node.message)) {
      this.reworded.set(node.event, withContent(node.event, wording.message.content))
    }
  }

  /** The page has no row for a note. It is drawn as the first prompt that it stands for, or else as a reply. */
  #drawNotes() {
    for (const node of this.#lineage.nodes.values()) {
      const note = node.isNote && node.origin === node && node.standing
      const said = note ? saidUnder(node) : []
      const anchor = said.find(each => each.isPrompt) ?? said.findLast(each => isPlainReply(each.event))
      if (anchor) {
        this.hidden.delete(anchor.event)
        this.reworded.set(anchor.event, withContent(anchor.event, withOneText(note.message)))
      }
    }
  }

  #rewordSummaries(events) {
    const checkpoints = new Map()
    for (const event of this.reworded.values()) {
      checkpoints.set(event.data.source?.compactionId, event)
    }
    for (const event of events) {
      if (event.type === 'compaction/summary' && checkpoints.has(event.data.compactionId)) {
        this.reworded.set(event, withSummaryFrom(checkpoints.get(event.data.compactionId), event))
      }
    }
  }

  /** DSH's own pruning stays as DSH shows it, unless an edit has come before or after it. */
  #isPruningOnShow(node) {
    const isCovered = node.coveredBy && node.coveredBy.kind !== SUMMARY && node.coveredBy.kind !== PRUNING
    if (isCovered) {
      return false
    }
    if (node.wording.kind === PRUNING) {
      return true // What it pruned is not loaded.
    }
    return node.wording.kind === SAID && node.standing?.wording === node.wording
  }

  /** The events around a summary hold its text too. */
  #hideRemovedSummaries(events) {
    const ids = new Set()
    for (const node of this.#lineage.nodes.values()) {
      if (node.kind === SUMMARY && this.hidden.has(node.event)) {
        ids.add(node.message.source.compactionId)
        ids.add(node.message.source.sourceCommandId)
      }
    }
    ids.delete(undefined)
    for (const event of events) {
      if (ids.has(event.data?.compactionId) || ids.has(event.data?.commandId)) {
        this.hidden.add(event)
      }
    }
  }

  /** A reply takes its calls, results and retries along. The prompts that were logged in its step stay. */
  #judgeStep(step) {
    const reply = step.find(isReply)
    if (this.hidden.has(reply)) {
      this.#hideAllBut(step, isInput)
      return
    }
    const rewordedReply = this.reworded.get(reply)
    const revisedResults = step.filter(event => this.#revisedResults.has(event))
    for (const event of step) {
      if (event.type === 'tool/call' && rewordedReply) {
        this.reworded.set(event, withArgumentsFrom(rewordedReply, event))
      } else if (revisedResults.some(result => isCallInside(result, event))) {
        this.hidden.add(event) // It is a part of the result's old display data.
      }
    }
  }

  #judgeTurn(turn) {
    const nodes = turn.map(event => this.#lineage.nodes.get(event.seq)).filter(Boolean)
    const onShow = nodes.filter(node => !this.hidden.has(node.event))
    const prompt = onShow.find(node => node.isPrompt)
    const reply = onShow.findLast(node => isReply(node.event))
    const lost = nodes.filter(node => this.hidden.has(node.event))

    if (!reply && lost.length > 0) {
      const end = turn.at(-1)
      if (end.type !== 'turn/end') {
        this.unsettled = true
      } else if (prompt) {
        if (lost.some(node => isReply(node.event))) {
          this.#hideAllBut(turn, isInput) // Else the page says "Completed" over nothing.
        }
      } else if (lost.some(node => node.kind === SAID) || QUIET_ENDS.includes(end.data.reason?.kind)) {
        // A turn that failed before it had a message of its own stays, for the sake of its error.
        this.#hideAllBut(turn, () => false)
        return
      }
    }
    this.turns.push({ start: turn[0], prompt: this.#drawn(prompt), reply: this.#drawn(reply) })
  }

  #drawn(node) {
    return node && (this.reworded.get(node.event) ?? node.event)
  }

  #hideAllBut(events, stays) {
    for (const event of events) {
      const kind = this.#lineage.nodes.get(event.seq)?.kind
      const isJudgedAlone = kind === SUMMARY || kind === PRUNING
      if (!stays(event) && !isJudgedAlone && !OUTLASTS_ITS_TURN.test(event.type)) {
        this.hidden.add(event)
      }
    }
  }
}

function isReply(event) {
  return event.type === 'assistant/message'
}

function isPlainReply(event) {
  return isReply(event) && event.data.message.content.every(block => block.type !== 'tool-call')
}

function isCallInside(result, event) {
  return event.type.startsWith('tool/ptc-dispatch') && event.data.rootCallId === result.data.message.toolCallId
}

/** The first appearance of each message that a note stands for, in order. */
function saidUnder(note) {
  const said = []
  const stack = note.covers.toReversed()
  while (stack.length > 0) {
    const { origin } = stack.pop()
    if (origin?.kind === SAID) {
      said.push(origin)
    } else if (origin && !origin.isMarker) {
      origin.covers.toReversed().forEach(inner => stack.push(inner))
    }
  }
  return said
}

function isInput(event) {
  return event.type === 'user/message' || event.type === 'developer/message'
}

/** The events of each turn, or of each step. The first may lack its start, and the last its end. */
function stretchesOf(events, unit) {
  const start = `${unit}/start`
  const end = `${unit}/end`
  const stretches = []
  let open = []
  for (const event of events) {
    if (event.type === start) {
      open = []
    }
    open?.push(event)
    if (event.type === end && open) {
      stretches.push(open)
      open = null
    }
  }
  if (open?.length > 0) {
    stretches.push(open)
  }
  return stretches
}
