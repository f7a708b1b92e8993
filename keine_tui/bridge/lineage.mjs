// Follows each message through its copies and rewordings, to tell which form of it stands, if any.
// history/conversation.py is keine's own fold. Random stories of edits test the two against each other.
//
// The events may be only the end of a log. That holds every replacement that concerns it.
import { hasMessage, isReplacement, markOf, messageOf } from './events.mjs'
import { isRecallRewording, normalizeEditedReply } from './recall.mjs'

// How an event came to be on the surface.
export const SAID = 'said'
export const COPY = 'copy'
export const REWORDING = 'rewording'
export const MARKER = 'marker' // It stands where messages were removed.
export const NOTE = 'note' // The user's own summary. What it covers is removed.
export const SUMMARY = 'summary'
export const PRUNING = 'pruning' // DSH shortened a tool result by itself.
export const SYSTEM = 'system'

// What is not loaded lies before all that is.
const BEFORE_ALL = -1

/** Undefined for an event that is not on the surface. A copy is told from the marks before it, and not here. */
export function kindOf(event, previous) {
  if (!hasMessage(event)) {
    return undefined
  }
  if (event.type === 'system/message') {
    return SYSTEM
  }
  if (event.surfaceOp === 'append') {
    return SAID
  }
  if (!isReplacement(event) || event.surfaceOp.startSeq === undefined) {
    throw new TypeError(`event ${event.seq} has an unknown surfaceOp`)
  }
  if (event.type === 'tool/result') {
    return previous?.type === 'compaction/prune' && !previous.data.keine ? PRUNING : REWORDING
  }
  const { source } = messageOf(event)
  if (event.isEditedReply) {
    return REWORDING
  }
  if (source?.kind === 'compact-checkpoint' || source?.plugin === 'compact') {
    return SUMMARY
  }
  if (event.type === 'user/message' && (source?.editedBy || isRecallRewording(source))) {
    return REWORDING
  }
  return source?.summarizes === true ? NOTE : MARKER
}

/** Whether a person asked for this event, through keine or any other plugin. */
export function isEdit(event, previous) {
  const kind = kindOf(event, previous)
  return kind === MARKER || kind === REWORDING || kind === NOTE
}

class Node {
  constructor(event, kind) {
    this.event = event
    this.kind = kind
    /** The message's first appearance. Null if that is not loaded. */
    this.origin = this
    /** For an origin: its newest copy or rewording. */
    this.latest = this
    /** It sorts the surface. A replacement takes that of the first node that it covers. */
    this.place = event.seq
    this.covers = []
    this.coveredBy = null
    /** For a marker or a note: what it hid has been restored. */
    this.opened = false
    /** A replay gave it, or the form that it was made from, other content or display data. */
    this.isRevised = false
    /** For a rewording, or a copy of one: the form that it took the place of. */
    this.rewords = undefined
    /** For a rewording of a whole turn, such as a reroll, or a copy of one: what it covers after the prompt. */
    this.discarded = []
  }

  get message() {
    return messageOf(normalizeEditedReply(this.event))
  }

  get isMarker() {
    return this.origin?.kind === MARKER
  }

  get isNote() {
    return this.origin?.kind === NOTE
  }

  /** Someone typed it. A marker can have the same source. */
  get isPrompt() {
    const { origin } = this
    return origin?.kind === SAID && origin.event.type === 'user/message' && origin.message.source.kind === 'user'
  }

  /**
   * The form in which its message stands now, or undefined if that is hidden.
   * A summary is no deletion: what it covers stands for as long as the summary does.
   */
  get standing() {
    let holder = this.origin?.latest
    while (holder?.coveredBy?.kind === SUMMARY) {
      holder = holder.coveredBy.latest
    }
    return holder?.coveredBy ? undefined : this.origin?.latest
  }

  /** The node whose words this one has, DSH's own pruning aside. */
  get wording() {
    let node = this
    while (node.kind === PRUNING && node.covers.length > 0) {
      node = node.covers[0]
    }
    return node
  }
}

export class Lineage {
  nodes = new Map() // By seq, in the order of the log.
  #byId = new Map() // Ids may repeat, so each has a list: the newest node of each message that has had it.
  #awaitedCopies = new Map() // By a copy's id: the node that it will be a copy of, or undefined if that is not loaded.
  #awaitedRevisions = new Set() // The ids of those copies that get other content.
  #notes = new Map() // By the key of their mark.
  #redactions = new Map() // By edit: { seq, ids } of the messages that it withholds, and whether it is `undone`.
  #previous
  #sawTurnEdge = false

  constructor(events) {
    for (const event of events) {
      this.add(event)
    }
  }

  get nextSeq() {
    return (this.#previous?.seq ?? -1) + 1
  }

  add(event) {
    const kind = kindOf(event, this.#previous)
    const mark = markOf(event, this.#previous)
    if (mark) {
      this.#followRedactions(mark, event.seq)
    }
    if (kind) {
      this.#addMessage(new Node(event, kind), mark)
    } else if (event.type === 'turn/start' || event.type === 'turn/end') {
      this.#sawTurnEdge = true
      this.#awaitedCopies.clear()
    }
    this.#previous = event
  }

  /** What the model gets, in order. */
  surface() {
    const uncovered = [...this.nodes.values()].filter(node => !node.coveredBy)
    return uncovered.sort((one, other) => one.place - other.place)
  }

  /** Whether it holds a string that a redaction could not take out of it. See history/withheld.py. */
  isWithheld(node) {
    const names = ({ seq, ids, undone }) => !undone && node.event.seq < seq && ids.has(node.message.id)
    return [...this.#redactions.values()].some(names)
  }

  #followRedactions({ edit, withholds, undoes, redoes }, seq) {
    if (withholds) {
      this.#redactions.set(edit, { seq, ids: new Set(withholds), undone: false })
    }
    const reversed = this.#redactions.get(undoes ?? redoes)
    if (reversed) {
      reversed.undone = undoes !== undefined
    }
  }

  #addMessage(node, mark) {
    const { id } = node.message
    if (isReplacement(node.event)) {
      this.#cover(node)
      this.#readMark(mark)
    } else if (this.#endsUnseenReplay(id, mark)) {
      this.#disownAll(node)
    }
    if (this.#awaitedCopies.has(id)) {
      const original = this.#awaitedCopies.get(id)
      node.kind = COPY
      node.origin = original?.origin ?? null
      node.isRevised = this.#awaitedRevisions.has(id) || Boolean(original?.isRevised)
      node.rewords = this.#awaitedRevisions.has(id) ? original : original?.rewords
      node.discarded = original?.discarded ?? []
      this.#awaitedCopies.delete(id)
    }
    if (node.kind === NOTE && mark) {
      this.#addNote(node, mark)
    }

    if (node.origin) {
      node.origin.latest = node
    }
    this.nodes.set(node.event.seq, node)
    const namesakes = (this.#byId.get(id) ?? []).filter(other => other.origin !== node.origin)
    this.#byId.set(id, [...namesakes, node])
  }

  /** One that a redo has put back is the same note as before. */
  #addNote(node, { key, again }) {
    const earlier = this.#notes.get(again)
    if (earlier) {
      node.origin = earlier
      earlier.opened = false
      earlier.covers = node.covers
    }
    this.#notes.set(key, node.origin)
  }

  #cover(node) {
    const { surfaceOp, sourceEventSeqs } = node.event
    const first = this.nodes.get(surfaceOp.startSeq)
    const from = first?.place ?? BEFORE_ALL
    const to = this.nodes.get(surfaceOp.endSeq)?.place ?? BEFORE_ALL
    node.place = from

    // It cites all that it covers, and may cite survivors too.
    for (const seq of sourceEventSeqs) {
      const cited = this.nodes.get(seq)
      if (cited && !cited.coveredBy && cited.place >= from && cited.place <= to) {
        cited.coveredBy = node
        node.covers.push(cited)
      }
    }
    node.covers.sort((one, other) => one.place - other.place)

    if (node.kind === REWORDING || node.kind === PRUNING) {
      node.origin = rewordedBy(node, first)
      node.isRevised = Boolean(first?.isRevised) || node.message.role === 'assistant'
      node.rewords = first
      node.discarded = node.covers.slice(1)
    }
  }

  #readMark(mark) {
    for (const id of mark?.restores ?? []) {
      const holder = this.#byId.get(id)?.at(-1)
      if (holder?.isMarker || (holder?.isNote && !holder.rewords)) {
        holder.origin.opened = true
      }
    }
    this.#awaitedRevisions = new Set(Object.keys(mark?.revises ?? {}))
    // From the end, so that several messages with one id are matched with the last ones that have it.
    const unmatched = new Map()
    for (const [copyId, id] of Object.entries(mark?.copies ?? {}).reverse()) {
      if (!unmatched.has(id)) {
        unmatched.set(id, [...(this.#byId.get(id) ?? [])])
      }
      this.#awaitedCopies.set(copyId, unmatched.get(id).pop())
    }
  }

  /** Only the last message of a replay has a mark that names no edit. */
  #endsUnseenReplay(id, mark) {
    return mark !== undefined && !mark.edit && !this.#sawTurnEdge && !this.#awaitedCopies.has(id)
  }

  /** The loaded events begin in the middle of a replay, so all of them are copies of what is not loaded. */
  #disownAll(last) {
    for (const node of [...this.nodes.values(), last]) {
      node.kind = COPY
      node.origin = null
    }
  }
}

/** The origin of what a rewording stands for. Another plugin may put one in the place of its own marker. */
function rewordedBy(rewording, first) {
  let node = first
  while (node?.isMarker) {
    node = node.origin.covers[0]
  }
  if (!node) {
    return null
  }
  return node.message.role === rewording.message.role ? node.origin : rewording
}
