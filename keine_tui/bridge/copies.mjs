// Writes the copies that keine has queued, each as a new session. docs/formats.md describes their files.
// The host cannot delete a session, so all is checked first. It writes one in a single step, and only one of an id.
import fs from 'node:fs'
import { join } from 'node:path'
import { Conflict } from './conflict.mjs'
import { createDetachedSession, importSessionModules } from './detached.mjs'
import { hasMessage, messageOf } from './events.mjs'
import { KEINE_FOLDER } from './folders.mjs'
import { projectedMessages } from './projections.mjs'
import { entriesIn } from './queue.mjs'
import { logFormatOf } from './session.mjs'

const FORMAT = 1
const LOG_FORMAT = 4
const LOST_ATTACHMENT = { type: 'text', text: '[attachment lost]' }

function parseCopy(data) {
  const { format, copy, events } = JSON.parse(data)
  return format === FORMAT ? { ...copy, events } : null
}

export class Copier {
  #ctx
  #latest = Promise.resolve()

  constructor(ctx) {
    this.#ctx = ctx
  }

  /** All that wait, or the one whose session will have this id. Runs go one after another. */
  write(only) {
    const run = this.#latest.then(() => this.#writeWaiting(only))
    this.#latest = run.catch(() => {})
    return run
  }

  async #writeWaiting(only) {
    const folder = join(KEINE_FOLDER, 'copies')
    if (!fs.existsSync(folder)) {
      return
    }
    await this.#ctx.get('loader').await() // While the host starts, a preset that it has may seem to be gone.
    await importSessionModules(this.#ctx)
    if (logFormatOf(this.#ctx) !== LOG_FORMAT) {
      return
    }
    for (const entry of entriesIn(folder, parseCopy)) {
      const copy = (!only || only.endsWith(entry.key)) && entry.claim()
      if (copy) {
        await this.#settle(entry, copy)
      }
    }
  }

  async #settle(entry, copy) {
    try {
      await makeCopy(this.#ctx, entry, copy)
      entry.remove()
    } catch (error) {
      if (error instanceof Conflict) {
        entry.annotate(error.code, error.message)
        entry.hold()
      } else {
        entry.annotate('host-error', String(error?.message))
        entry.release()
      }
    }
  }
}

/** Each step can be taken again after a crash. */
async function makeCopy(ctx, entry, copy) {
  const persistence = ctx.get('sessionPersistence')
  if (!(await persistence.stat(copy.id))) {
    await requireNoMasks(ctx, copy)
    await storeAttachments(ctx, entry, copy.events)
    const rehearsal = await rehearseCopy(ctx, copy)
    const handle = await persistence.create(rehearsal.header)
    try {
      await handle.append(copy.events)
      await handle.flush()
    } finally {
      await handle.close()
    }
    // The host's list takes titles only from this cache.
    const cache = ctx.get('sessionProjectionCache')
    await (cache?.coldSnapshot ? cache.coldSnapshot(rehearsal.header, 0, copy.events) : cache?.write(rehearsal))
  }
  await file(ctx.get('workspaceRegistry'), copy)
}

async function requireNoMasks(ctx, copy) {
  if (!copy.may_miss_masks) {
    return
  }
  // If the host refuses the original, nobody can tell, and the preview has said so.
  const projected = await projectedMessages(ctx, copy.source).catch(() => null)
  const copied = new Set(copy.events.filter(hasMessage).map(event => messageOf(event).id))
  if (projected?.messages.some(message => copied.has(message.id))) {
    throw new Conflict('projected')
  }
}

async function storeAttachments(ctx, entry, events) {
  for (const { content } of events.filter(hasMessage).map(messageOf)) {
    for (const [index, block] of content.entries()) {
      if (block.attachment) {
        content[index] = await storedBlock(ctx.get('attachments'), entry, block)
      }
    }
  }
}

async function storedBlock(attachments, entry, { upload, ...block }) {
  if (!upload) {
    return (await canSend(attachments, block)) ? block : LOST_ATTACHMENT
  }
  const { name, mediaType } = block.attachment
  try {
    const data = entry.image(upload)
    if (block.type === 'image') {
      return { ...block, attachment: await attachments.saveImage({ data, mediaType, name }) }
    }
    return { ...block, attachment: await attachments.saveFile({ data, name }) }
  } catch (error) {
    if (attachments.isAttachmentError(error) && !error.code.endsWith('_FAILED')) {
      throw new Conflict('refused', `${name}: ${error.message}`)
    }
    throw error
  }
}

/** An image that the host cannot read would fail every request. Of a file, the model only gets the path. */
async function canSend(attachments, { type, attachment, offloaded }) {
  try {
    if (type === 'file') {
      const path = attachments.fileHostPath(attachment)
      return path === undefined || fs.existsSync(path)
    }
    if (!offloaded) {
      await attachments.readImage(attachment)
    }
    return true
  } catch (error) {
    if (attachments.isAttachmentError(error) && !error.code.endsWith('_FAILED')) {
      return false
    }
    throw error // The disk has failed, which says nothing of the attachment.
  }
}

/** Return a detached session with `copy.events`. Throws Conflict if the host rejects them. */
async function rehearseCopy(ctx, copy) {
  if (!fs.statSync(copy.cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Conflict('no-folder', copy.cwd)
  }
  const meta = { cwd: copy.cwd, delegationDepth: 0, agentPreset: await presetFor(ctx, copy.preset) }
  try {
    const rehearsal = createDetachedSession(ctx, copy.id, { seed: structuredClone(copy.events), meta })
    ctx.get('sessionProjections')?.snapshot(rehearsal)
    return rehearsal
  } catch (error) {
    throw new Conflict('refused', error.message)
  }
}

async function presetFor(ctx, wanted) {
  const presets = ctx.get('agentPresets')
  if (!presets || wanted === null) {
    return wanted ?? undefined
  }
  const found = await presets.resolve(wanted).catch(() => presets.resolve(undefined))
  return found.id
}

/** Puts the copy into the workspace of its folder, and archives the original if that was asked for. */
async function file(registry, copy) {
  try {
    const workspace = await registry?.resolveByPath(copy.cwd)
    await workspace?.attachSession(copy.id)
  } catch (error) {
    throw new Conflict('not-filed', error.message)
  }
  if (!copy.archive) {
    return
  }
  try {
    await registry.archiveSession(copy.source)
  } catch (error) {
    throw new Conflict('not-archived', error.message)
  }
}
