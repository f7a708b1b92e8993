// The rail of turns beside the chat. For turns that are not loaded, the page has only an outline of the log as written.
import { override } from '../override.mjs'

const OUTLINE = 'turnOutline'
const NO_TURNS = []

export class EditedRail {
  #projections
  #feed
  #url
  #stopOverride
  #asked = 0
  /** From the bridge: a list, or null if the session has no edits. Undefined until it has answered. */
  #outline
  #last = {}

  constructor({ session }, feed, url) {
    this.#projections = session.projections
    this.#feed = feed
    this.#url = url
    const face = this.#projections.faceOf(OUTLINE)
    this.#stopOverride = override(face, 'getSnapshot', getSnapshot => this.#turns(getSnapshot()))
    this.#redraw()
  }

  /** After an edit. */
  refresh() {
    if (this.#feed.loadedFrom !== null) {
      this.#ask()
    }
    this.#redraw()
  }

  stop() {
    this.#stopOverride()
    this.#redraw()
  }

  #redraw() {
    this.#projections.changed?.(OUTLINE)
  }

  /** A loaded turn has its own preview. The page falls back on the outline's, so only earlier turns are given. */
  #turns(own) {
    const { loadedFrom, isEdited } = this.#feed
    if (loadedFrom === null) {
      return isEdited ? NO_TURNS : own
    }
    if (this.#asked === 0) {
      this.#ask()
    }
    if (this.#outline === null && !isEdited) {
      return own
    }
    // The page draws again whenever it is given another list, so the same question must get the same list.
    const outline = this.#outline ?? NO_TURNS
    if (this.#last.outline !== outline || this.#last.loadedFrom !== loadedFrom) {
      this.#last = { outline, loadedFrom, turns: outline.filter(turn => turn.seq < loadedFrom) }
    }
    return this.#last.turns
  }

  async #ask() {
    this.#asked++
    const question = this.#asked
    let outline = null
    try {
      const response = await fetch(this.#url)
      outline = response.ok ? await response.json() : null
    } catch (error) {
      console.warn('keine cannot get the outline of turns:', error)
    }
    if (question === this.#asked) {
      this.#outline = outline
      this.#redraw()
    }
  }
}
