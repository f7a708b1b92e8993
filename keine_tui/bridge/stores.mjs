// Tells keine where this host keeps things, and which images it takes. The file outlasts the host.
import fs from 'node:fs'
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { writeAtomically } from './files.mjs'
import { KEINE_FOLDER } from './folders.mjs'

const FILE = join(KEINE_FOLDER, 'stores.json')
const ANY_IMAGE = { attachmentId: `sha256:${'0'.repeat(64)}` }
const NOT_ON_THIS_DISK = ''

/** Return the `kind` and `root` of the host's session store. Before DSH 0.3, every store is JSONL. */
export function getSessionStore(persistence) {
  const [kind, root] = persistence?.persistenceId ? JSON.parse(persistence.persistenceId) : ['jsonl', persistence?.root]
  return { kind, root }
}

export function publishSessions(persistence) {
  const { root } = getSessionStore(persistence)
  if (typeof root === 'string') {
    update(known => ({ sessions: withFirst(known.sessions, nameOf(root)) }))
  }
}

export function publishStorages(backend) {
  update(known => ({ storages: withFirst(known.storages, nameOf(backend.root)) }))
}

export function publishAttachments(attachments) {
  const image = attachments.imageHostPath?.(ANY_IMAGE)
  const root = image ? nameOf(dirname(dirname(dirname(image)))) : NOT_ON_THIS_DISK
  const limits = attachments.imageLimits ?? {}
  update(known => ({
    attachments: withFirst(known.attachments, root),
    image_limits: {
      image_bytes: limits.maxImageBytes,
      side: limits.maxImageDimension,
      pixels: limits.maxImagePixels,
      images: limits.maxImagesPerMessage,
      message_bytes: limits.maxMessageImageBytes,
    },
  }))
}

/** Relative for a folder inside the home, so that it stays true when the home is moved or copied. */
function nameOf(folder) {
  const fromHome = relative(withoutLinks(dirname(KEINE_FOLDER)), withoutLinks(resolve(folder)))
  const parts = fromHome.split(sep)
  if (parts[0] === '..' || isAbsolute(fromHome)) {
    return resolve(folder)
  }
  return parts.join('/') || '.'
}

/** The folder need not exist yet. */
function withoutLinks(folder) {
  const parent = dirname(folder)
  if (fs.existsSync(folder) || parent === folder) {
    return fs.realpathSync(folder)
  }
  return join(withoutLinks(parent), relative(parent, folder))
}

function withFirst(roots, root) {
  const others = Array.isArray(roots) ? roots.filter(other => other !== root) : []
  return [root, ...others]
}

function update(changesTo) {
  const known = published()
  const updated = JSON.stringify({ ...known, format: 1, ...changesTo(known) })
  if (updated !== JSON.stringify(known)) {
    writeAtomically(FILE, updated)
  }
}

function published() {
  try {
    return { ...JSON.parse(fs.readFileSync(FILE)) }
  } catch {
    return {}
  }
}
