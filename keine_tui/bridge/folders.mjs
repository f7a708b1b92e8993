// Where the bridge is installed: <home>/keine-tui/<build>/.
import { basename, dirname } from 'node:path'
import { fileURLToPath } from 'node:url'

const OWN_FOLDER = dirname(fileURLToPath(import.meta.url))

export const BUILD = basename(OWN_FOLDER)
export const KEINE_FOLDER = dirname(OWN_FOLDER)
