// Chat and Trajectory are both drawn from one feed of a session's events. This hands them an edited feed.
import { hasMessage, isReplacement } from '../events.mjs'
import { isEdit } from '../lineage.mjs'
import { override } from '../override.mjs'
import { Showing } from './showing.mjs'

const LIVE_CHANGES = ['append', 'settle-assistant']
const WHOLE_CHANGES = ['replace', 'prepend']

// An edit arrives as a burst of events, and is drawn once.
const BURST_MS = 30

// With fewer messages on show than this, the next older page is loaded unasked.
const ENOUGH_MESSAGES = 20

export class EditedFeed {
  #source
  #session
  #onEdit
  #readOwn
  #stopOverride
  #seen = null // The page's own snapshot, as last read.
  #shown = null
  #showing = null
  #lastEvent
  #messagesOnShow = 0
  #heldBack = false
  #timer

  /** `onEdit` is called when an edit has been drawn. */
  constructor({ eventSource, session }, onEdit) {
    this.#source = eventSource
    this.#session = session
    this.#onEdit = onEdit
    if (typeof eventSource.replace !== 'function') {
      throw new TypeError('the feed cannot be redrawn')
    }
    // Past every override, since what is read here is written back.
    this.#readOwn = Object.getPrototypeOf(eventSource).getSnapshot.bind(eventSource)
    this.#stopOverride = override(eventSource, 'getSnapshot', getSnapshot => this.#snapshotFor(getSnapshot()))
    eventSource.getSnapshot()
    if (this.isEdited) {
      this.#redraw()
    }
  }

  get isEdited() {
    return this.#showing?.isPlain === false
  }

  /** The seq at which the loaded events start, or null if the whole log is loaded. */
  get loadedFrom() {
    return this.#seen?.hasMore ? (this.#seen.entries[0]?.event.seq ?? null) : null
  }

  /** Gives the page its own feed back. */
  stop() {
    clearTimeout(this.#timer)
    this.#stopOverride()
    if (this.isEdited || this.#heldBack) {
      this.#redraw()
    }
    this.#showing = null
    this.#seen = null
  }

  #redraw() {
    const { entries, hasMore } = this.#readOwn()
    this.#source.replace(entries, hasMore)
  }

  #snapshotFor(own) {
    if (own !== this.#seen) {
      const before = this.#seen
      this.#seen = own
      try {
        this.#shown = this.#next(before, own)
      } catch (error) {
        this.#giveUp(error)
        return own
      }
    }
    return this.#shown
  }

  #giveUp(error) {
    console.warn('keine does not understand this page, and leaves it as it is:', error)
    this.#stopOverride()
    this.#later(() => this.stop())
  }

  #next(before, own) {
    const { change, revision } = own
    if (!Number.isInteger(revision) || ![...LIVE_CHANGES, ...WHOLE_CHANGES].includes(change.kind)) {
      throw new TypeError('the feed has an unknown shape')
    }
    if (revision !== before?.revision + 1 || WHOLE_CHANGES.includes(change.kind)) {
      return this.#afresh(own)
    }
    if (this.#mayChangeRows(change) && !this.#heldBack) {
      this.#heldBack = true
      this.#later(() => this.#endBurst())
    }
    if (this.#heldBack) {
      return this.#shown
    }
    return this.isEdited ? editedSnapshot(own, this.#showing, change) : own
  }

  #mayChangeRows(change) {
    let changes = false
    for (const event of loggedEvents(change.entries ?? [])) {
      if (this.isEdited) {
        // Even DSH's own summary or pruning counts, since it may be of a copy.
        changes ||= isReplacement(event) || this.#showing.unsettled
      } else {
        changes ||= isEdit(event, this.#lastEvent)
      }
      this.#lastEvent = event
    }
    return changes
  }

  #endBurst() {
    this.#redraw()
    this.#onEdit()
  }

  #afresh(own) {
    const wasUntouched = !this.isEdited && !this.#heldBack
    const events = loggedEvents(own.entries)
    this.#showing = new Showing(events)
    this.#lastEvent = events.at(-1)
    this.#heldBack = false
    if (wasUntouched && !this.isEdited) {
      return own
    }

    const before = this.#messagesOnShow
    this.#messagesOnShow = events.filter(event => hasMessage(event) && !this.#showing.hidden.has(event)).length
    const pageWasAllHidden = own.change.kind === 'prepend' && this.#messagesOnShow <= before
    if (own.hasMore && (pageWasAllHidden || this.#messagesOnShow < ENOUGH_MESSAGES)) {
      setTimeout(() => this.#session.loadOlder?.())
    }
    return editedSnapshot(own, this.#showing)
  }

  #later(job) {
    clearTimeout(this.#timer)
    this.#timer = setTimeout(job, BURST_MS)
  }
}

/** The other entries are the pieces of a reply that is still streaming. */
function loggedEvents(entries) {
  return entries.filter(entry => entry.type === 'event').map(entry => entry.event)
}

/** With no `liveChange`, the page draws all of it again. Else it seldom asks for the entries, so they are made late. */
function editedSnapshot(own, showing, liveChange) {
  let entries
  const edited = {
    hasMore: own.hasMore,
    revision: own.revision,
    get entries() {
      entries ??= own.entries.filter(entry => !showing.hidden.has(entry.event)).map(entry => drawn(entry, showing))
      return entries
    },
  }
  edited.change = liveChange ?? { kind: 'replace', entries: edited.entries }
  return edited
}

function drawn(entry, showing) {
  const event = showing.reworded.get(entry.event)
  return event ? { ...entry, event } : entry
}
