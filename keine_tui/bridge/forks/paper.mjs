// A session on paper: a log, and whatever steps are tried on it. It has as much of the host's session as Writer uses.
import { messageOf } from '../events.mjs'
import { Lineage } from '../lineage.mjs'
import { placeSteps, surfaceSlots } from '../locating.mjs'
import { normalizeEditedReply } from '../recall.mjs'
import { Writer } from '../writer.mjs'

const ANY_TURN = 1

export class PaperSession {
  lineage
  surface
  #ctx
  #events
  #logged
  #derive

  /** `derive` gives the message that the model gets for a logged event. */
  constructor(ctx, events, derive) {
    this.#ctx = ctx
    this.#events = events.map(normalizeEditedReply)
    this.#logged = events.length
    this.#derive = derive
    this.lineage = new Lineage(this.#events)
    this.surface = { nodes: this.lineage.surface().map(node => node.event.seq) }
  }

  get seq() {
    return this.#events.length
  }

  eventAt(seq) {
    return this.#events[seq]
  }

  deriveEventMessage(event) {
    return event.seq < this.#logged && !event.isEditedReply ? this.#derive(event) : messageOf(event)
  }

  append(type, data, placement = {}) {
    const event = { type, seq: this.seq, data, ...placement }
    this.#events.push(event)
    this.lineage.add(event)

    const { nodes } = this.surface
    if (event.surfaceOp === 'append') {
      nodes.push(event.seq)
    } else if (event.surfaceOp) {
      nodes.splice(nodes.indexOf(event.surfaceOp.startSeq), event.sourceEventSeqs.length, event.seq)
    }
    return event
  }

  applyIfItFits(steps) {
    const slots = surfaceSlots(this)
    const placedSteps = placeSteps(slots, steps)
    if (placedSteps) {
      const seqs = new Map(slots.map(slot => [slot, slot.seq]))
      new Writer(this.#ctx, this, seqs, ANY_TURN).write(placedSteps)
    }
  }
}
