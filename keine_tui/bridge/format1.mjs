// Reads the queue entries of format 1, which carry no policy. edits/format1.py does the same for keine.

const DAY_MS = 24 * 60 * 60 * 1000

export function editFromFormat1(edit) {
  return { key: edit.key, steps: edit.steps.map(upgradeStep), policy: policyOf(edit) }
}

function upgradeStep({ key, expect, occurrence, to_end, calls, markers, writes, send, optional }) {
  const place = { expect, occurrence, to_end, calls, markers }
  if (send) {
    return { key, kind: 'send', place: expect.length > 0 ? place : null, prompt: send }
  }
  return { key, kind: kindOf(writes[0]), place, writes, optional }
}

function kindOf(firstWrite) {
  if (firstWrite.type === 'step/start') {
    return 'replay'
  }
  if (firstWrite.type === 'tool/result' || firstWrite.data.source.editedBy) {
    return 'reword'
  }
  return 'hide'
}

function policyOf({ turn, created, steps }) {
  const sends = steps.some(step => step.send)
  const toEnd = steps.some(step => step.to_end)
  let atTurnStart = 'apply'
  if (sends || turn === 'own') {
    atTurnStart = toEnd ? 'hold' : 'wait'
  }
  return {
    turn,
    oldest_log_format: turn === 'none' ? 3 : 4,
    expires: sends ? created + DAY_MS : null,
    at_turn_start: atTurnStart,
    in_mid_turn: toEnd ? 'hold' : atTurnStart,
  }
}
