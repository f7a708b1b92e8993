// The files of a session's queue. docs/formats.md describes them.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import { basename, join } from 'node:path'
import { keineStillHolds } from './claims.mjs'
import { deleteIfThere, patiently, rename, writeAtomically } from './files.mjs'
import { KEINE_FOLDER } from './folders.mjs'
import { editFromFormat1 } from './format1.mjs'

export const FORMAT = 2

// A held entry ends in .conflict.json, and so does not match.
const WAITING_NAME = /^(?<stem>\d{20}-\w+-(?<checksum>\w{16}))(?:\.(?<claimant>host|keine)-(?<pid>\d+))?\.json$/
const STEP_KINDS = ['hide', 'reword', 'replay', 'rename', 'send', 'unsend']

function sha256(data) {
  return createHash('sha256').update(data).digest('hex')
}

export function folderName(sessionId) {
  const escape = unit => '~' + unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')
  return `s-${sessionId}`.replace(/[^\w.-]/g, escape)
}

/** The parts of the name of an entry that a host may apply, or null. */
export function parseName(name) {
  return WAITING_NAME.exec(name)?.groups ?? null
}

/** The edit in an entry's file, or null if this bridge cannot apply it. keine tells the user of those. */
export function parseEdit(data) {
  const { format, edit } = JSON.parse(data)
  if (format === 1) {
    return editFromFormat1(edit)
  }
  if (format === FORMAT && edit.steps.every(step => STEP_KINDS.includes(step.kind))) {
    return edit
  }
  return null
}

export function hasExpired({ policy }) {
  return policy.expires !== null && Date.now() > policy.expires
}

function folderOf(sessionId) {
  return join(KEINE_FOLDER, 'queue', folderName(sessionId))
}

/** A session's folder comes with its first edit, and stays. */
export function wasEverQueuedFor(sessionId) {
  return fs.existsSync(folderOf(sessionId))
}

/** In any state. */
export function hasEntry(sessionId, key) {
  return wasEverQueuedFor(sessionId) && fs.readdirSync(folderOf(sessionId)).some(name => name.includes(`-${key}-`))
}

/** Queues an edit ahead of all others. */
export function putFirst(edit) {
  const folder = folderOf(edit.session)
  const data = JSON.stringify({ format: FORMAT, edit })
  const name = `${'0'.repeat(20)}-${edit.key}-${sha256(data).slice(0, 16)}.json`
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
  writeAtomically(join(folder, name), data, join(folder, `.${edit.key}.tmp`))
}

/** The entries that are not held, oldest first. */
export function waitingEntries(sessionId) {
  return entriesIn(folderOf(sessionId), parseEdit)
}

/** `parse` gives what an entry's file holds, or null if this bridge cannot use it. */
export function entriesIn(folder, parse) {
  if (!fs.existsSync(folder)) {
    return []
  }
  const names = fs.readdirSync(folder).sort()
  return names.filter(parseName).map(name => new Entry(folder, name, parse))
}

class Entry {
  #folder
  #path
  #name
  #parse

  constructor(folder, name, parse) {
    this.#parse = parse
    this.#folder = folder
    this.#path = join(folder, name)
    this.#name = parseName(name)
  }

  get key() {
    return this.#name.stem.split('-')[1]
  }

  /** The edit, or null if it cannot be read. */
  read() {
    try {
      const data = patiently(() => fs.readFileSync(this.#path))
      return sha256(data).startsWith(this.#name.checksum) ? this.#parse(data) : null
    } catch {
      return null // It was dropped meanwhile, or is damaged.
    }
  }

  /** Returns the edit, or null if keine has the entry or it cannot be read. If this throws, later ones must wait. */
  claim() {
    try {
      // Only the host that holds a session takes its edits, so any host's claim on one is ours or stale.
      // Two hosts may take one copy, which only one of them can write.
      if (this.#name.claimant === 'keine' && keineStillHolds(Number(this.#name.pid), fs.statSync(this.#path).mtimeMs)) {
        return null
      }
      const edit = this.read()
      if (edit) {
        this.#rename(`.host-${process.pid}`)
      }
      return edit
    } catch (error) {
      if (error.code === 'ENOENT') {
        return null // It was dropped meanwhile.
      }
      throw error
    }
  }

  release() {
    this.#rename('')
  }

  hold() {
    this.#rename('.conflict')
  }

  annotate(code, detail) {
    try {
      fs.writeFileSync(this.#sibling('note'), JSON.stringify({ code, detail }), { mode: 0o600 })
    } catch {
      // On a full disk the reason is lost, and the edit is not.
    }
  }

  remove() {
    deleteIfThere(this.#path)
    for (const name of fs.readdirSync(this.#folder)) {
      if (name.startsWith(`${this.#name.stem}.`)) {
        deleteIfThere(join(this.#folder, name))
      }
    }
  }

  /** A new image that was queued with the edit. */
  image(digest) {
    const data = fs.readFileSync(this.#sibling(`${basename(digest)}.image`))
    if (sha256(data) !== digest) {
      throw new Error('the queued copy is damaged')
    }
    return data
  }

  #sibling(ending) {
    return join(this.#folder, `${this.#name.stem}.${ending}`)
  }

  #rename(state) {
    const path = join(this.#folder, `${this.#name.stem}${state}.json`)
    const now = new Date()
    patiently(() => fs.utimesSync(this.#path, now, now)) // This dates a claim.
    rename(this.#path, path)
    this.#path = path
  }
}
